package rules

import (
	"regexp"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

const uuidForm = `[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}`

var placeholders = strings.NewReplacer(
	"<uuid>", `(?P<uuid>`+uuidForm+`)`, "<digits>", `(?P<uuid>[0-9a-f]{6})`, "<controller>", `(?P<controller>`+uuidForm+`)`,
	"<model>", `(?P<model>[a-z0-9][a-z0-9-]*)`, "<portable>", `(?P<portable>[a-z0-9][a-z0-9-]*)`, "<n>", `(?P<machine>[0-9]+)`)

func form(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^` + placeholders.Replace(pattern) + `$`)
}

// CloudRow is how Juju behaves on one cloud.
type CloudRow struct {
	// Projects means that its regions are projects, of which a model's config names one.
	Projects bool
	// ReusedIDs means that an id is a name, so that no record or memory of one proves anything alone.
	ReusedIDs bool
	// TagsInConfig means that instances lack a model's resource-tags, which only its config tells.
	TagsInConfig bool
	// ShowsTags are the kinds on which Juju writes a model's resource-tags.
	ShowsTags []cloud.Kind
	// NeverRetagged are the kinds that go on naming their first controller after a migration.
	NeverRetagged []cloud.Kind
	// fullNames hold the model's whole UUID, and so prove the owner.
	fullNames map[cloud.Kind]*regexp.Regexp
	// keyedNames must be borne together with the model's tag. See keyedMark.
	keyedNames map[cloud.Kind]*regexp.Regexp
	// undated are kinds that may lack a date there, though other clouds give one.
	undated []cloud.Kind
	// takesByName are globs of what Juju's teardown takes by name alone, and takesCopies
	// the kinds that it takes by their tag under any name. See Teardown.Reach.
	takesByName map[cloud.Kind]string
	takesCopies []cloud.Kind
	// The rest are what it leaves alone there.
	sparesMembers, sparesNamesakes, sparesUsedGroups bool
}

var clouds = map[string]CloudRow{
	"openstack": {ShowsTags: []cloud.Kind{cloud.Instance, cloud.Volume}, sparesMembers: true, sparesUsedGroups: true, fullNames: map[cloud.Kind]*regexp.Regexp{
		cloud.SecurityGroup: form(`juju-<controller>-<uuid>(?:-global|-<n>)?`),
		cloud.Port:          form(`juju-<uuid>-[a-z0-9]{8}`),
	}},
	"ec2": {ShowsTags: []cloud.Kind{cloud.Instance, cloud.Volume, cloud.SecurityGroup}, sparesNamesakes: true, fullNames: map[cloud.Kind]*regexp.Regexp{
		cloud.SecurityGroup: form(`juju-<uuid>(?:-global|-<n>)?`),
	}},
	"lxd": {Projects: true, ReusedIDs: true, TagsInConfig: true, undated: []cloud.Kind{cloud.Volume},
		ShowsTags: []cloud.Kind{cloud.Volume}, NeverRetagged: []cloud.Kind{cloud.Volume},
		keyedNames:  map[cloud.Kind]*regexp.Regexp{cloud.Instance: form(`juju-<digits>-<n>`), cloud.Volume: form(`juju-<digits>-filesystem-[0-9]+`)},
		takesByName: map[cloud.Kind]string{cloud.Instance: "juju-<last>-*", cloud.Profile: "juju-<model>-<first>*"},
		takesCopies: []cloud.Kind{cloud.Volume}},
}

// Knows reports whether reaper can look at a type of cloud.
func Knows(name string) bool {
	_, known := clouds[name]
	return known
}

// Cloud returns a cloud's row.
func Cloud(name string) CloudRow { return clouds[name] }

func instanceForms(ending string) []*regexp.Regexp {
	return []*regexp.Regexp{form(`juju-<digits>(?:-<model>)?-<n>` + ending),
		form(`juju-<uuid>-machine-<n>` + ending), form(`juju-<model>-machine-<n>` + ending)}
}

// shortNames only suggest a model. <digits> are the last of its UUID.
var shortNames = map[cloud.Kind][]*regexp.Regexp{
	cloud.Instance:      instanceForms(""),
	cloud.Port:          instanceForms("_ext-port"),
	cloud.Volume:        append(instanceForms("-root"), form(`juju-<digits>-<model>-volume-[0-9]+`), form(`juju-<portable>-volume-[0-9]+`)),
	cloud.SecurityGroup: {form(`juju-<model>`), form(`juju-<model>-<n>`)}, // Juju 1.x
}

var (
	machineTag  = form(`<model>-machine-<n>`)
	afterServer = form(`juju-<digits>(?:-<model>)?-<n>(?:[^\pL\pN].*)?`)
)

// Name is one reading of a name that Juju gave. Empty fields say nothing.
type Name struct {
	// UUID is the model's, or in a short name perhaps only its last digits.
	UUID, Controller, Model, Machine string
	// Portable marks a name that a volume keeps when another model imports it.
	Portable bool
	// Leading means that UUID holds the first digits instead, as a profile's name does.
	Leading bool
}

func read(form *regexp.Regexp, text string) (name Name, ok bool) {
	found := form.FindStringSubmatch(text)
	part := func(label string) string {
		if i := form.SubexpIndex(label); i >= 0 {
			return found[i]
		}
		return ""
	}
	if found == nil || IsUUID(part("model")) {
		return Name{}, false
	}
	return Name{UUID: part("uuid"), Controller: part("controller"), Model: part("model") + part("portable"),
		Machine: part("machine"), Portable: part("portable") != ""}, true
}

// FullName reads a name that proves its model.
func FullName(cloudName string, kind cloud.Kind, name string) (Name, bool) {
	if form := clouds[cloudName].fullNames[kind]; form != nil {
		return read(form, name)
	}
	return Name{}, false
}

// ShortNames returns every way in which a name could be one of Juju's short
// forms. Model names hold hyphens and digits, so there can be several.
func ShortNames(kind cloud.Kind, name string) (readings []Name) {
	for _, form := range shortNames[kind] {
		if reading, ok := read(form, name); ok {
			readings = append(readings, reading)
		}
	}
	return readings
}

// Fits reports whether the reading could be of a model, whose UUID or name may be unknown.
func (n Name) Fits(uuid, name string) bool {
	if n.UUID == "" || uuid == "" {
		return n.Model != "" && n.Model == name
	}
	digitsFit := strings.HasSuffix(uuid, n.UUID)
	if n.Leading {
		digitsFit = strings.HasPrefix(uuid, n.UUID)
	}
	return digitsFit && (n.Model == "" || name == "" || n.Model == name)
}

// IsUUID reports whether s is a UUID in Juju's spelling: lower case, with hyphens.
func IsUUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' &&
		strings.Count(s, "-") == 4 && strings.Trim(s, "0123456789abcdef-") == ""
}
