package rules

import (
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
