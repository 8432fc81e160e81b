package rules

import (
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// RetrySpan is how long Juju may go on launching instances for one machine. It
// makes about ten attempts of five minutes each, and records the last.
const RetrySpan = 2 * time.Hour

const tagStorage = "juju-storage-instance"

// MarkOf reads r's mark. A model tag that is present decides, whatever the name,
// except on a copy, and on a cloud whose row has keyedNames.
func MarkOf(cloudName string, r *cloud.Resource) Mark {
	mark := plainMark(cloudName, r)
	if row := clouds[cloudName]; row.keyedNames != nil {
		mark = keyedMark(row, r, mark)
	}
	if mark.Model != "" && WhyCopy(cloudName, r) != "" {
		return Mark{Unownable: true, CopyOf: mark.Model}
	}
	return mark
}

// WhyCopy says what shows that Juju did not make r as it is, or "" if nothing does.
func WhyCopy(cloudName string, r *cloud.Resource) string {
	if MayBeRootDisk(cloudName, r) {
		return ""
	}
	if r.CopySign != "" {
		return r.CopySign
	}
	if HasMachinesTags(r) {
		return "it has an instance's tags, which Juju puts on no volume"
	}
	// A group on EC2 can never be renamed.
	if cloudName == "ec2" && r.Kind == cloud.SecurityGroup && !strings.HasPrefix(r.Name, "juju-") {
		return "Juju gives no group such a name"
	}
	return ""
}

// MayBeRootDisk reports whether r could be the root disk of an EC2 machine. Juju
// tags those, and each is made from its image's snapshot, just as a restored volume
// is from a backup. Only its instance can tell the two apart.
func MayBeRootDisk(cloudName string, r *cloud.Resource) bool {
	if cloudName != "ec2" || r.Kind != cloud.Volume {
		return false
	}
	_, isStorage := r.Tags[tagStorage]
	return !isStorage && !dataVolume.MatchString(r.Name)
}

var dataVolume = form(`juju-.+-volume-[0-9]+`)

// HasMachinesTags reports whether r is a volume that has the tags of an instance,
// as a tagging policy gives them to whatever is attached.
func HasMachinesTags(r *cloud.Resource) bool {
	_, hasMachine := r.Tags[TagMachine]
	_, isStorage := r.Tags[tagStorage]
	return r.Kind == cloud.Volume && hasMachine && !isStorage
}
