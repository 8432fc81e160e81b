package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// The tags that Juju writes.
const (
	TagModel        = "juju-model-uuid"
	TagController   = "juju-controller-uuid"
	TagIsController = "juju-is-controller"
	TagMachine      = "juju-machine-id"
	tagUnits        = "juju-units-deployed"
	tagStorage      = "juju-storage-instance"
	// Juju 1.x had its own words.
	tagOldModel        = "juju-env-uuid"
	tagOldIsController = "juju-is-state"
)

// Signature is what a resource's own tag or name says of its owner.
type Signature struct {
	// Model is the UUID that it proves, if any, by a tag or by a name.
	Model string
	By    plan.Evidence
	// Unownable means that the model tag is empty or garbled, so that nothing
	// can make it any model's. Released means that it is empty.
	Unownable, Released bool
	// CopyOf is the model whose signature it has, although it is not as Juju would have
	// made it, and WhyCopy says how. It is Unownable then, except by that model's record.
	CopyOf, WhyCopy string
}

// readSignature lets a model tag that is present decide, whatever the name.
func readSignature(r *cloud.Resource, name Name) Signature {
	uuid, tagged := r.Tags[TagModel]
	if !tagged {
		uuid, tagged = r.Tags[tagOldModel]
	}
	if plan.IsUUID(uuid) {
		return Signature{Model: uuid, By: plan.EvidenceTag}
	}
	if tagged {
		return Signature{Unownable: true, Released: uuid == ""}
	}
	if name.UUID != "" {
		return Signature{Model: name.UUID, By: plan.EvidenceName}
	}
	return Signature{}
}

// unlessCopy voids a signature if there is a sign that it was copied.
func (s Signature) unlessCopy(sign string) Signature {
	if s.Model == "" || sign == "" {
		return s
	}
	return Signature{Unownable: true, CopyOf: s.Model, WhyCopy: sign}
}

// signOfCopy says what shows, on any cloud, that Juju did not make r as it is.
func signOfCopy(r *cloud.Resource) string {
	if r.CopySign != "" {
		return r.CopySign
	}
	if hasMachinesTags(r) {
		return "it has an instance's tags, which Juju puts on no volume"
	}
	return ""
}

// hasMachinesTags reports whether r is a volume that has the tags of an instance,
// as a tagging policy gives them to whatever is attached.
func hasMachinesTags(r *cloud.Resource) bool {
	_, hasMachine := r.Tags[TagMachine]
	_, isStorage := r.Tags[tagStorage]
	return r.Kind == cloud.Volume && hasMachine && !isStorage
}

// machineTag reads the model and machine that an instance was launched for.
func machineTag(r *cloud.Resource) (Name, bool) { return read(machineTagForm, r.Tags[TagMachine]) }

// runsController reports whether r is an instance that runs a controller.
func runsController(r *cloud.Resource) bool {
	return r.Kind == cloud.Instance && (saysTrue(r.Tags[TagIsController]) || saysTrue(r.Tags[tagOldIsController]))
}

// values returns a tag's value, and each of those that a cloud's repeated key joined into it.
func values(tag string) []string { return append(strings.Split(tag, ","), tag) }

func saysTrue(tag string) bool {
	return slices.ContainsFunc(values(tag), func(value string) bool { return strings.EqualFold(strings.TrimSpace(value), "true") })
}

// ReleaseTags returns the tags that release a volume from its model, as Juju does.
func ReleaseTags() map[string]string {
	return map[string]string{TagModel: "", TagController: ""}
}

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
