package sim

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/juju-reaper/reaper/cloud"
)

// delete deletes anything but an instance.
func (q *ec2Request) delete(it *item) reply {
	if code, reason := q.obstacle(it); code != "" {
		return q.refuse(code, "Resource '"+it.ID+"' "+reason+".")
	}
	q.acceptDelete(it)
	return q.done()
}

// obstacle returns the error that a delete meets. Like EC2, it names no culprit.
func (q *ec2Request) obstacle(it *item) (code, reason string) {
	const inUse = "is currently in use"
	switch it.Kind {
	case cloud.Volume:
		if it.attached() {
			return "VolumeInUse", inUse
		} else if it.State != cloud.Ready {
			return "IncorrectState", "is " + it.Status
		}
	case cloud.Port:
		if it.attached() {
			return "InvalidNetworkInterface.InUse", inUse
		} else if it.Status != "available" {
			return "InvalidParameterValue", inUse
		}
	case cloud.SecurityGroup:
		if it.Name == "default" {
			return "CannotDelete", "cannot be deleted by a user"
		} else if q.held(it, cloud.Port, cloud.MemberOf) || q.held(it, cloud.SecurityGroup, cloud.RuleNames) {
			return "DependencyViolation", "has a dependent object"
		}
	case cloud.Address:
		if cmp.Or(q.form.Get("NetworkBorderGroup"), q.name) != q.borderGroup(it) {
			return "InvalidAddress.NotFound", "is not in this network border group"
		} else if len(it.Linked(cloud.AssociatedWith)) > 0 {
			return "InvalidIPAddress.InUse", inUse
		}
	}
	return "", ""
}

// retag serves CreateTags and DeleteTags.
func (q *ec2Request) retag(items []*item) reply {
	if !q.form.Has("Tag.1.Key") {
		return q.missing("Tag")
	}
	for _, it := range items {
		it.Tags = maps.Clone(metadataOf(it))
		for n := 1; q.form.Has(fmt.Sprintf("Tag.%d.Key", n)); n++ {
			key, value := q.form.Get(fmt.Sprintf("Tag.%d.Key", n)), q.form.Get(fmt.Sprintf("Tag.%d.Value", n))
			if it.Tags[key] = value; q.action == "DeleteTags" {
				delete(it.Tags, key)
			}
		}
		q.changed(it, Retagged)
	}
	return q.done()
}
