package sim

import (
	"cmp"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

type ec2Volume struct {
	ID          string          `xml:"volumeId"`
	Status      string          `xml:"status"`
	Size        int             `xml:"size"`
	CreateTime  string          `xml:"createTime"`
	Snapshot    string          `xml:"snapshotId"`
	Attachments []ec2Attachment `xml:"attachmentSet>item"`
	Tags        []tag           `xml:"tagSet>item"`
	Operator    *operator       `xml:"operator"`
}

// ec2Attachment is a volume's or an interface's.
type ec2Attachment struct {
	ID                  string `xml:"attachmentId,omitempty"`
	InstanceID          string `xml:"instanceId,omitempty"`
	InstanceOwnerID     string `xml:"instanceOwnerId,omitempty"`
	Status              string `xml:"status"`
	Device              string `xml:"device,omitempty"`
	DeviceIndex         *int   `xml:"deviceIndex"`
	AttachTime          string `xml:"attachTime,omitempty"`
	DeleteOnTermination bool   `xml:"deleteOnTermination"`
}

func showAttachment(it *item, link cloud.Link) ec2Attachment {
	shown := ec2Attachment{InstanceID: link.To.ID, Status: "attached", DeleteOnTermination: link.Type == cloud.DiesWith}
	if it.Status == "attaching" || it.Status == "detaching" {
		shown.Status = it.Status
	}
	return shown
}

func (q *ec2Request) showVolume(it *item) []ec2Volume {
	v := ec2Volume{
		ID: it.ID, Status: it.Status, Size: it.Size.DiskGiB, CreateTime: q.opts.isoTime(it.Created),
		Tags: tagsOf(it), Operator: operatorOf(it),
	}
	if it.CopySign != "" || it.primary {
		v.Snapshot = sourceSnapshot
	}
	for _, link := range it.links(attachmentTypes...) {
		// On EC2 it is the attachment that is attaching or detaching, not the volume.
		attachment := showAttachment(it, link)
		attachment.Device = it.device(link)
		v.Status, v.Attachments = "in-use", append(v.Attachments, attachment)
	}
	return []ec2Volume{v}
}

type ec2Snapshot struct {
	ID          string `xml:"snapshotId"`
	VolumeID    string `xml:"volumeId"`
	Status      string `xml:"status"`
	StartTime   string `xml:"startTime"`
	OwnerID     string `xml:"ownerId"`
	Description string `xml:"description"`
	Tags        []tag  `xml:"tagSet>item"`
}

func (q *ec2Request) showSnapshot(it *item) []ec2Snapshot {
	volume := cmp.Or(it.link(cloud.CopyOf).To.ID, "vol-ffffffff")
	return []ec2Snapshot{{it.ID, volume, it.Status, q.opts.isoTime(it.Created), it.owner, it.Description, tagsOf(it)}}
}

func (q *ec2Request) detachVolume(it *item) reply {
	attachments := it.links(attachmentTypes...)
	if !it.attached() {
		return q.refuse("IncorrectState", "Volume '"+it.ID+"' is in the '"+it.Status+"' state.")
	}
	instance := cloud.Ref{Kind: cloud.Instance, ID: cmp.Or(q.form.Get("InstanceId"), attachments[0].To.ID)}
	i := slices.IndexFunc(attachments, func(l cloud.Link) bool { return l.To == instance })
	if i < 0 {
		return q.refuse("InvalidAttachment.NotFound", "The volume "+it.ID+" is not attached to instance "+instance.ID)
	}
	if holder := q.live(instance); it.primary && holder != nil && holder.State != cloud.Down {
		return q.refuse("IncorrectState", "Unable to detach root volume '"+it.ID+"' from instance '"+instance.ID+"'")
	}
	q.detach(it, func(l cloud.Link) bool { return l == attachments[i] })
	q.changed(it, Detached)
	return q.ok(element("volumeId", it.ID), element("instanceId", instance.ID), element("status", "detaching"))
}
