package plan

import "github.com/juju-reaper/reaper/cloud"

// The tags that Juju writes.
const (
	tagModel        = "juju-model-uuid"
	tagController   = "juju-controller-uuid"
	tagIsController = "juju-is-controller"
	tagMachine      = "juju-machine-id"
	// Juju 1.x had its own words.
	tagOldModel        = "juju-env-uuid"
	tagOldIsController = "juju-is-state"
)

// modelTag returns the model that r's tags name. An empty value that is
// present means that the resource was released.
func modelTag(r *cloud.Resource) (uuid string, present bool) {
	if uuid, present = r.Tags[tagModel]; present {
		return uuid, true
	}
	uuid, present = r.Tags[tagOldModel]
	return uuid, present
}

func isControllerInstance(r *cloud.Resource) bool {
	return r.Kind == cloud.Instance && (r.Tags[tagIsController] == "true" || r.Tags[tagOldIsController] == "true")
}

// ReleaseTags returns the tags that release a volume from its model, as Juju does.
func ReleaseTags() map[string]string {
	return map[string]string{tagModel: "", tagController: ""}
}
