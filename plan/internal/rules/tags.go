package rules

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// The tags that Juju writes.
const (
	TagModel        = "juju-model-uuid"
	TagController   = "juju-controller-uuid"
	TagIsController = "juju-is-controller"
	TagMachine      = "juju-machine-id"
	// Juju 1.x had its own words.
	tagOldModel        = "juju-env-uuid"
	tagOldIsController = "juju-is-state"
)

// Mark is what a resource's own tag or name says of its owner.
type Mark struct {
	// Model is the UUID that it proves, if any, and By is ByTag or ByName.
	Model, By string
	// Unownable means that the model tag is empty or garbled, so that nothing
	// can make it any model's. Released means that it is empty.
	Unownable, Released bool
	// CopyOf is the model whose mark it has, although it is not as Juju would have
	// made it. It is Unownable then, except by that model's record.
	CopyOf string
}

func plainMark(cloudName string, r *cloud.Resource) Mark {
	uuid, tagged := r.Tags[TagModel]
	if !tagged {
		uuid, tagged = r.Tags[tagOldModel]
	}
	switch {
	case IsUUID(uuid):
		return Mark{Model: uuid, By: ByTag}
	case tagged:
		return Mark{Unownable: true, Released: uuid == ""}
	}
	if name, ok := FullName(cloudName, r.Kind, r.Name); ok {
		return Mark{Model: name.UUID, By: ByName}
	}
	return Mark{}
}

// MachineTag reads the model and machine that an instance was launched for.
func MachineTag(r *cloud.Resource) (Name, bool) { return read(machineTag, r.Tags[TagMachine]) }

// IsController reports whether r is an instance that runs a controller.
func IsController(r *cloud.Resource) bool {
	return r.Kind == cloud.Instance && (saysTrue(r.Tags[TagIsController]) || saysTrue(r.Tags[tagOldIsController]))
}

// values returns a tag's value, and each of those that a cloud's repeated key joined into it.
func values(tag string) []string { return append(strings.Split(tag, ","), tag) }

func saysTrue(tag string) bool {
	return slices.ContainsFunc(values(tag), func(value string) bool { return strings.EqualFold(strings.TrimSpace(value), "true") })
}

// keyedMark holds a mark to the name that Juju would have given.
func keyedMark(row CloudRow, r *cloud.Resource, mark Mark) Mark {
	var name Name
	var named bool
	if form := row.keyedNames[r.Kind]; form != nil {
		name, named = read(form, r.Name)
	}
	machine, _ := MachineTag(r)
	_, hasMachine := r.Tags[TagMachine]
	if !hasMachine && IsController(r) { // the one that bootstrap made
		machine, hasMachine = Name{Machine: "0"}, true
	}
	switch {
	case mark == Mark{} && named && r.Kind == cloud.Volume:
		return Mark{Unownable: true, Released: true} // a release removes the tags, and leaves the name
	case mark.Model == "":
		return mark
	case named && strings.HasSuffix(mark.Model, name.UUID) && (r.Kind != cloud.Instance || !hasMachine || machine.Machine == name.Machine):
		return mark
	}
	return Mark{Unownable: true, CopyOf: mark.Model}
}
