package rules

import (
	"regexp"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

const uuidForm = `[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}`

var placeholders = strings.NewReplacer(
	"<uuid>", `(?P<uuid>`+uuidForm+`)`, "<digits>", `(?P<uuid>[0-9a-f]{6})`, "<controller>", `(?P<controller>`+uuidForm+`)`,
	"<model>", `(?P<model>[a-z0-9][a-z0-9-]*)`, "<portable>", `(?P<portable>[a-z0-9][a-z0-9-]*)`, "<n>", `(?P<machine>[0-9]+)`)

func form(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^` + placeholders.Replace(pattern) + `$`)
}

func instanceForms(ending string) []*regexp.Regexp {
	return []*regexp.Regexp{form(`juju-<digits>(?:-<model>)?-<n>` + ending),
		form(`juju-<uuid>-machine-<n>` + ending), form(`juju-<model>-machine-<n>` + ending)}
}

// shortForms only suggest a model. <digits> are the last of its UUID.
var shortForms = map[cloud.Kind][]*regexp.Regexp{
	cloud.Instance:      instanceForms(""),
	cloud.Port:          instanceForms("_ext-port"),
	cloud.Volume:        append(instanceForms("-root"), form(`juju-<digits>-<model>-volume-[0-9]+`), form(`juju-<portable>-volume-[0-9]+`)),
	cloud.SecurityGroup: {form(`juju-<model>`), form(`juju-<model>-<n>`)}, // Juju 1.x
}

var (
	machineTagForm = form(`<model>-machine-<n>`)
	afterServer    = form(`juju-<digits>(?:-<model>)?-<n>(?:[^\pL\pN].*)?`)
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
	if form == nil || text == "" {
		return Name{}, false
	}
	found := form.FindStringSubmatch(text)
	part := func(label string) string {
		if i := form.SubexpIndex(label); i >= 0 {
			return found[i]
		}
		return ""
	}
	if found == nil || plan.IsUUID(part("model")) {
		return Name{}, false
	}
	return Name{UUID: part("uuid"), Controller: part("controller"), Model: part("model") + part("portable"),
		Machine: part("machine"), Portable: part("portable") != ""}, true
}

// readAll returns every way in which a name fits some forms. Model names hold
// hyphens and digits, so there can be several.
func readAll(forms []*regexp.Regexp, name string) (readings []Name) {
	for _, form := range forms {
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
	namesDiffer := n.Model != "" && name != "" && n.Model != name
	return digitsFit && !namesDiffer
}

// lastDigits and firstDigits are the parts of a UUID that Juju puts in short names.
func lastDigits(uuid string) string  { return uuid[max(len(uuid)-6, 0):] }
func firstDigits(uuid string) string { return uuid[:min(len(uuid), 6)] }
