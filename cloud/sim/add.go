package sim

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

var ec2Prefixes = map[cloud.Kind]string{
	cloud.Instance: "i", cloud.Volume: "vol", cloud.Port: "eni", cloud.SecurityGroup: "sg",
	cloud.Address: "eipalloc", cloud.Snapshot: "snap", cloud.Trunk: "trunk",
}

// What a resource with a CopySign is shown to be made from.
const (
	clonedVolume   = "5d0c7e1a-3b64-4f29-8a57-c1e9b2d4f608"
	sourceSnapshot = "snap-0c7e1a3b64f298a57"
	sourceTemplate = "lt-0c7e1a3b64f298a57"
)

// newID returns a UUID, or on EC2 an id with the prefix.
func (r *Region) newID(prefix string) string {
	a, b := r.random.Uint64(), r.random.Uint64()
	if r.cloud.isEC2() {
		return fmt.Sprintf("%s-0%016x", prefix, a)
	}
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", a>>32, a>>16&0xffff, a&0xfff, 0x8000|b>>50, b&(1<<48-1))
}

func (r *Region) add(res cloud.Resource, owner string) *item {
	if r.cloud.isLXD() {
		res = r.namedAsOnLXD(res)
	}
	if res.ID == "" && res.Kind.OfWorkload() {
		res.ID = r.workloadID(res)
	} else if res.ID == "" {
		res.ID = r.newID(ec2Prefixes[res.Kind])
	}
	it := &item{owner: owner, position: len(r.byKind[res.Kind])}
	if old := r.items[res.Ref()]; old != nil {
		if !old.gone() {
			r.remove(old, false)
		}
		it.position = old.position
		r.byKind[res.Kind][it.position] = it
	} else {
		r.byKind[res.Kind] = append(r.byKind[res.Kind], it)
	}
	r.items[res.Ref()] = it
	if len(r.cloud.calls) > 0 {
		it.listedFrom = r.now.Add(r.cloud.opts.ListLag)
	}
	r.store(it, r.withDefaults(res, it.position))
	if it.Kind == cloud.Instance && !r.cloud.isLXD() {
		r.equip(it)
	}
	if it.Kind == cloud.LoadBalancer {
		r.equipBalancer(it)
	}
	r.removeIfEnded(it)
	return it
}

// removeIfEnded keeps what was given a final status from counting as a resource.
func (r *Region) removeIfEnded(it *item) {
	if it.Status == "terminated" || it.Status == "DELETED" {
		r.remove(it, false)
	}
}

func (r *Region) withDefaults(res cloud.Resource, position int) cloud.Resource {
	if res.Created.IsZero() {
		res.Created = r.now
	}
	numbered := func(a, b byte) []string {
		n := position + 4
		return []string{netip.AddrFrom4([4]byte{a, b + byte(n>>16), byte(n >> 8), byte(n)}).String()}
	}
	switch res.Kind {
	case cloud.Instance:
		if res.Size == (cloud.Size{}) {
			res.Size = cloud.Size{VCPUs: 2, RAMMiB: 4096}
			if !r.cloud.isEC2() && len(res.Linked(cloud.TakesAlong)) == 0 {
				res.Size.DiskGiB = 20
			}
		}
		if len(res.IPs) == 0 {
			res.IPs = numbered(10, 0)
		}
	case cloud.Volume, cloud.Snapshot:
		res.Size.DiskGiB = cmp.Or(res.Size.DiskGiB, 10)
	case cloud.Address:
		if _, err := netip.ParseAddr(res.Name); err == nil {
			res.IPs = []string{res.Name}
		} else if len(res.IPs) == 0 {
			res.IPs = numbered(198, 18)
		}
		res.Name = cmp.Or(res.Name, res.IPs[0])
	}
	return res
}

// equip gives a new instance the port, and on EC2 the root volume, that it is
// made with.
func (r *Region) equip(instance *item) {
	dies := cloud.Link{Type: cloud.DiesWith, To: instance.Ref()}
	r.add(cloud.Resource{
		Kind: cloud.Port, Created: instance.Created, IPs: instance.IPs[:1],
		Links: append(instance.links(cloud.MemberOf), dies),
	}, instance.owner).primary = true
	if r.cloud.isEC2() {
		r.add(cloud.Resource{
			Kind: cloud.Volume, Created: instance.Created, Tags: instance.Tags,
			Size: cloud.Size{DiskGiB: cmp.Or(instance.Size.DiskGiB, 8)}, Links: []cloud.Link{dies},
		}, instance.owner).primary = true
		instance.Size.DiskGiB = 0
	}
}

// store makes res the item's content, in the cloud's own terms.
func (r *Region) store(it *item, res cloud.Resource) {
	r.unindex(it)
	given := res.Links
	res.Tags, res.Labels, res.IPs, res.Links = maps.Clone(res.Tags), maps.Clone(res.Labels), slices.Clone(res.IPs), nil
	res.Contents = r.ownContents(res.Contents)
	res.State, res.Lock = cmp.Or(res.State, cloud.Ready), cmp.Or(res.Lock, cloud.Unlocked)
	it.Resource = res
	if it.Status == "" {
		r.setState(it, it.State)
	} else if it.State == cloud.Ready {
		r.setStatus(it, it.Status)
	}
	var links []cloud.Link
	for _, link := range given {
		if link.Type != cloud.TakesAlong {
			links = append(links, r.native(it, link))
		} else if taken := r.live(link.To); taken != nil {
			r.tie(taken, it)
		}
	}
	r.setLinks(it, links)
}

// tie makes a volume or port die with an instance.
func (r *Region) tie(taken, instance *item) {
	if taken.linksTo(instance, cloud.DiesWith) {
		return
	}
	r.dropLinks(taken, func(link cloud.Link) bool { return link.To == instance.Ref() })
	r.setLinks(taken, append(taken.Links, r.native(taken, cloud.Link{Type: cloud.DiesWith, To: instance.Ref()})))
}

// native gives a link the type that this cloud has for it, and an id.
func (r *Region) native(it *item, link cloud.Link) cloud.Link {
	ec2 := r.cloud.isEC2()
	switch link.Type {
	case cloud.AttachedTo, cloud.BoundTo:
		link.Type = cloud.AttachedTo
		if it.Kind == cloud.Port && !ec2 {
			link.Type = cloud.BoundTo
		}
	case cloud.Pins, cloud.CopyOf:
		link.Type = cloud.Pins
		if ec2 {
			link.Type = cloud.CopyOf
		}
	case cloud.AssociatedWith:
		if instance := r.live(link.To); instance != nil && instance.Kind == cloud.Instance {
			if ports := r.holding(instance, cloud.Port, attachmentTypes...); len(ports) > 0 {
				link.To = ports[0].Ref()
			}
		} else if balancer := r.live(link.To); balancer != nil && balancer.Kind == cloud.LoadBalancer {
			link.To = r.portOfBalancer(balancer)
		}
	}
	if link.ID == "" {
		switch {
		case link.Type == cloud.RuleNames:
			link.ID = r.newID("sgr")
		case link.Type == cloud.AssociatedWith && ec2:
			link.ID = r.newID("eipassoc")
		case slices.Contains(attachmentTypes, link.Type) && (it.Kind == cloud.Port) == ec2:
			link.ID = r.newID("eni-attach")
		}
	}
	return link
}
