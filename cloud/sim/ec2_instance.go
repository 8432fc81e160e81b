package sim

import (
	"fmt"

	"github.com/juju-reaper/reaper/cloud"
)

const maxTerminateBatch = 1000

type reservation struct {
	Instances []ec2Instance `xml:"instancesSet>item"`
}

type ec2Instance struct {
	ID         string         `xml:"instanceId"`
	Image      string         `xml:"imageId,omitempty"`
	State      string         `xml:"instanceState>name"`
	LaunchTime string         `xml:"launchTime"`
	Cores      int            `xml:"cpuOptions>coreCount"`
	Threads    int            `xml:"cpuOptions>threadsPerCore"`
	PrivateIP  string         `xml:"privateIpAddress,omitempty"`
	PublicIP   string         `xml:"ipAddress,omitempty"`
	Groups     []groupRef     `xml:"groupSet>item"`
	Devices    []blockDevice  `xml:"blockDeviceMapping>item"`
	Interfaces []ec2Interface `xml:"networkInterfaceSet>item"`
	Tags       []tag          `xml:"tagSet>item"`
	Operator   *operator      `xml:"operator"`
	Profile    *string        `xml:"iamInstanceProfile>arn"`
}

type blockDevice struct {
	VolumeID            string `xml:"ebs>volumeId"`
	DeleteOnTermination bool   `xml:"ebs>deleteOnTermination"`
}

type operator struct {
	Managed   bool   `xml:"managed"`
	Principal string `xml:"principal"`
}

func operatorOf(it *item) *operator {
	if it.Manager == "" {
		return nil
	}
	return &operator{true, it.Manager}
}

func (q *ec2Request) showInstance(it *item) []reservation {
	shown := ec2Instance{
		ID: it.ID, Image: it.Image, State: it.Status, LaunchTime: q.opts.isoTime(it.Created),
		Cores: it.Size.VCPUs, Threads: 1, Tags: tagsOf(it), Operator: operatorOf(it),
	}
	if it.gone() && !q.listed(it) {
		shown.State = "terminated"
	}
	if started := it.quirks.LastStarted; !started.IsZero() {
		shown.LaunchTime = q.opts.isoTime(started)
	}
	if it.CopySign != "" {
		shown.Tags = append(shown.Tags, tag{"aws:ec2launchtemplate:id", sourceTemplate})
	}
	if !it.gone() {
		q.showAttached(it, &shown)
	}
	return []reservation{{[]ec2Instance{shown}}}
}

func (q *ec2Request) showAttached(it *item, shown *ec2Instance) {
	shown.PrivateIP = it.ip()
	for _, profile := range it.Linked(cloud.Uses) {
		shown.Profile = new("arn:aws:iam::" + it.owner + ":instance-profile/" + profile.ID)
	}
	if len(it.IPs) > 1 {
		shown.PublicIP = it.IPs[1]
	}
	for _, volume := range q.holding(it, cloud.Volume, attachmentTypes...) {
		shown.Devices = append(shown.Devices, blockDevice{volume.ID, volume.linksTo(it, cloud.DiesWith)})
	}
	for _, port := range q.holding(it, cloud.Port, attachmentTypes...) {
		shown.Interfaces = append(shown.Interfaces, q.showInterface(port)...)
		if port.primary {
			shown.Groups = q.groupsOf(port)
			for _, address := range q.holding(port, cloud.Address, cloud.AssociatedWith) {
				shown.PublicIP = address.ip()
			}
		}
	}
}

func (q *ec2Request) terminate(batch []*item) reply {
	if len(batch) > maxTerminateBatch {
		return q.refuse("InvalidParameterValue", "No more than 1000 instances can be terminated at once.")
	}
	// Protection fails the call, and spares every instance in its zone. All are in one here.
	const protected = "The instance '%s' may not be terminated. Modify its '%s' instance attribute and try again."
	for _, it := range batch {
		if !it.gone() && it.Lock == cloud.Locked {
			return q.refuse("OperationNotPermitted", fmt.Sprintf(protected, it.ID, "disableApiTermination"))
		}
		if !it.gone() && it.quirks.StopProtection {
			return q.refuse("OperationNotPermitted", fmt.Sprintf(protected, it.ID, "disableApiStop"))
		}
	}
	type stateChange struct {
		ID string `xml:"instanceId"`
	}
	var changes []stateChange
	for _, it := range batch {
		if !it.gone() {
			q.acceptDelete(it)
		}
		changes = append(changes, stateChange{it.ID})
	}
	return q.ok(element("instancesSet", itemSet[stateChange]{changes}))
}

func (q *ec2Request) describeProtection(it *item) reply {
	attribute := q.form.Get("Attribute")
	set, known := map[string]bool{
		"disableApiTermination": it.Lock == cloud.Locked, "disableApiStop": it.quirks.StopProtection,
	}[attribute]
	if !known {
		return q.refuse("InvalidParameterValue", "Value ("+attribute+") for parameter attribute is invalid.")
	}
	return q.ok(element("instanceId", it.ID), element(attribute, struct {
		Value bool `xml:"value"`
	}{set}))
}

// modifyProtection only lifts protection: Add and Update set it.
func (q *ec2Request) modifyProtection(it *item) reply {
	lifts := func(attribute string) bool { return q.form.Get(attribute+".Value") == "false" }
	switch termination, stop := lifts("DisableApiTermination"), lifts("DisableApiStop"); {
	case it.gone():
		return q.refuse("IncorrectInstanceState", "The instance '"+it.ID+"' is not in a valid state for this operation.")
	case termination == stop:
		return q.refuse("InvalidParameterCombination", "Exactly one attribute must be specified.")
	case termination:
		it.Lock = cloud.Unlocked
	default:
		it.quirks.StopProtection = false
	}
	q.changed(it, Unlocked)
	return q.done()
}
