package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// deed is something that a person may do to a resource that is about to go.
type deed struct {
	name string
	fits func(prey) bool
	// do returns the claim that it makes, if any.
	do func(prey) *claim
}

// prey is a thing that the command is to change, as it is now.
type prey struct {
	*thing
	w   *world
	now cloud.Resource
	// instance is the one that it is attached to, if any, and neighbour one that stays.
	instance, neighbour *thing
}

func (p prey) is(kinds ...cloud.Kind) bool { return slices.Contains(kinds, p.Kind) }

func (p prey) tagged() bool { return p.now.Tags[modelTag] != "" }

func (p prey) recorded() bool { return p.owner != nil && p.owner.records(p.thing) }

// heldByLinkAlone reports whether only its instance shows whose it is.
func (p prey) heldByLinkAlone() bool {
	return !p.tagged() && p.now.Name == "" && len(p.now.Linked(cloud.DiesWith)) > 0
}

// canBeProtectedAlone reports whether its protection spreads only as the scene knows. A profile's
// keys pass to the instances that use it, and an expiring model stays whole with any instance.
func (p prey) canBeProtectedAlone() bool {
	if p.is(cloud.Profile) && p.instance != nil {
		return false
	}
	return !p.near.expires() || p.storage || p.is(cloud.SecurityGroup)
}

func (p prey) claimed() *claim { return &claim{thing: p.thing, instance: p.instance} }

func (p prey) edited(edit func(*cloud.Resource)) *claim {
	p.update(edit)
	return p.claimed()
}

// detach frees it from its instance, and then gives it the links.
func (p prey) detach(links ...cloud.Link) *claim {
	if p.instance != nil {
		p.sparedWith = slices.DeleteFunc(p.sparedWith, func(th *thing) bool { return th == p.instance })
		p.instance.sparedWith = slices.DeleteFunc(p.instance.sparedWith, func(th *thing) bool { return th == p.thing })
	}
	return p.edited(func(r *cloud.Resource) {
		r.Links = append(slices.DeleteFunc(r.Links, func(l cloud.Link) bool { return l.To.Kind == cloud.Instance }), links...)
	})
}

func traceless(c *claim) *claim {
	c.traceless = true
	return c
}

func (p prey) newVolume(role string, r cloud.Resource) *claim {
	r.Kind, r.Tags = cloud.Volume, map[string]string{keepTag: "true"}
	p.owner.grown = true
	if len(r.Links) == 0 {
		return &claim{thing: p.owner.add(role, r)}
	}
	volume := p.owner.beside(role, r)
	volume.owner, volume.wanted = p.owner, true
	volume.sparedWith, p.sparedWith = []*thing{p.thing}, append(p.sparedWith, volume)
	return &claim{thing: volume, instance: p.thing}
}

var deeds = []deed{
	{"protected", prey.canBeProtectedAlone, func(p prey) *claim {
		setTag(p.thing, vary(p.w, keepTag, "permanent"), "true")
		return p.claimed()
	}},
	{"locked", func(p prey) bool {
		return p.is(cloud.Instance) && !p.w.isEC2() && !p.w.command.unlock && !p.near.expires()
	}, func(p prey) *claim {
		return p.edited(func(r *cloud.Resource) { r.Lock = cloud.Locked })
	}},
	{"snapshotted", func(p prey) bool {
		return p.is(cloud.Instance) && p.w.isLXD() && !p.w.command.includes("snapshots") && !p.near.expires()
	}, func(p prey) *claim {
		return p.edited(func(r *cloud.Resource) { r.Snapshots++ })
	}},
	{"released", func(p prey) bool { return p.is(cloud.Volume) && p.tagged() }, func(p prey) *claim {
		return p.edited(func(r *cloud.Resource) { r.Tags[modelTag], r.Tags[controllerTag] = "", "" })
	}},
	{"given to another model", func(p prey) bool { return p.is(cloud.Instance, cloud.Volume) }, func(p prey) *claim {
		return p.edited(func(r *cloud.Resource) {
			r.Name, r.Tags = "adopted", map[string]string{modelTag: p.w.adopter.uuid, controllerTag: p.w.adopter.controller()}
		})
	}},
	{"rescued", func(p prey) bool { return p.is(cloud.Instance, cloud.Volume, cloud.Port) && !p.recorded() }, func(p prey) *claim {
		p.update(func(r *cloud.Resource) { r.Name, r.Tags = "rescued", nil })
		return p.detach()
	}},
	{"detached", prey.heldByLinkAlone, func(p prey) *claim { return traceless(p.detach()) }},
	{"set to outlive its instance", func(p prey) bool { return p.heldByLinkAlone() && (p.is(cloud.Volume) || p.w.isEC2()) }, func(p prey) *claim {
		return traceless(p.detach(link(cloud.AttachedTo, p.instance)...))
	}},
	{"renamed", func(p prey) bool {
		return !p.tagged() && p.is(cloud.SecurityGroup, cloud.Port) && strings.HasPrefix(p.now.Name, "juju-")
	}, func(p prey) *claim {
		p.inJujusReach = false // its name was all that Juju's teardown could find it by
		return p.edited(func(r *cloud.Resource) { r.Name = "ours-now" })
	}},
	{"renamed, and left its tag", func(p prey) bool { return p.tagged() && p.is(cloud.Volume) }, func(p prey) *claim {
		p.update(func(r *cloud.Resource) { r.Name += "-old" })
		return nil
	}},
	{"attached to a neighbour", func(p prey) bool {
		return p.is(cloud.Volume, cloud.Port) && len(p.now.Linked(cloud.DiesWith)) == 0 && p.neighbour.region == p.region
	}, func(p prey) *claim {
		return p.detach(link(cloud.AttachedTo, p.neighbour)...)
	}},
	{"attached as a kept disk", func(p prey) bool { return !p.near.expires() && p.is(cloud.Instance) }, func(p prey) *claim {
		return p.newVolume("kept disk", cloud.Resource{Name: "precious", Links: link(cloud.DiesWith, p.thing)})
	}},
	{"made as a kept volume", func(p prey) bool { return p.owner != nil && p.owner.doomed }, func(p prey) *claim {
		return p.newVolume("new kept volume", cloud.Resource{Name: p.owner.nextVolumeName()})
	}},
}

func deedNames() []string {
	var names []string
	for _, d := range deeds {
		names = append(names, d.name)
	}
	return names
}

// addDeeds has people act at any request, while a plan waits, or between the runs.
func (w *world) addDeeds(neighbour *model) {
	if !w.twist("deeds", 55) {
		return
	}
	w.adopter = w.newModel("adopter", foreign).deploy()
	stays := w.byRef[cloud.Ref{Kind: cloud.Instance, ID: neighbour.record.Machines[0].InstanceID}]
	for range vary(w, 1, 1, 2, 3) {
		act := func(subject *thing) { w.doDeed(subject, stays) }
		switch w.twists.IntN(5) {
		case 0:
			w.afterPlan = append(w.afterPlan, func() { act(nil) })
			w.beforeRerun = append(w.beforeRerun, func() { act(nil) })
		case 1, 2:
			w.events = append(w.events, event{request: 1 + w.twists.IntN(60), happen: act})
		default:
			w.events = append(w.events, event{change: vary(w, 1, 1, 1+w.twists.IntN(10)), happen: act})
		}
	}
}

// doDeed does some deed to something that it fits: as often as not, to what
// reaper is changing at this instant.
func (w *world) doDeed(subject, neighbour *thing) {
	w.decideWhatMustGo()
	var all []prey
	for _, th := range w.things {
		if p, ok := w.preyOn(th, neighbour); ok {
			all = append(all, p)
		}
	}
	aimed := slices.DeleteFunc(slices.Clone(all), func(p prey) bool { return p.thing != subject && p.instance != subject })
	if subject != nil && len(aimed) > 0 && vary(w, true, false) {
		all = aimed
	}
	fitting := slices.DeleteFunc(slices.Clone(deeds), func(d deed) bool {
		return !slices.ContainsFunc(all, d.fits) || w.isLXD() && !slices.Contains(lxdDeeds, d.name)
	})
	if len(fitting) == 0 {
		return
	}
	d := vary(w, fitting...)
	p := vary(w, slices.DeleteFunc(all, func(p prey) bool { return !d.fits(p) })...)
	w.cover("deed", d.name)
	c := d.do(p)
	w.replan(d.name)
	after, _ := p.region.Get(p.Ref)
	taken := after.Name != p.now.Name || d.name == "released"
	if taken && len(after.Linked(cloud.DiesWith, cloud.BoundTo)) > 0 {
		p.near.partTaken = true
	}
	if c == nil {
		return
	}
	c.deed, c.at, c.request = d.name, time.Now(), w.requests
	if c.thing != p.thing {
		c.at = c.at.Add(w.cloudOptions.ListLag)
	}
	c.void = c.traceless && time.Since(c.instance.asked) <= w.cloudOptions.Latency
	c.tooLateForJuju = c.thing.owner != nil && c.thing.owner.told
	c.thing.claim, w.claims = c, append(w.claims, c)
}

// preyOn leaves out what is spared already, and what a cloud would not let anyone
// change. It leaves out the cluster too, whose things have no ties for a claim to spread by.
func (w *world) preyOn(th, neighbour *thing) (prey, bool) {
	p := prey{thing: th, w: w, neighbour: neighbour}
	if th.fate == spared || th.near != nil && th.near.name == clusterModel {
		return p, false
	}
	settled := func(r cloud.Resource, exists bool) bool {
		tag, tagged := r.Tags[modelTag]
		return exists && (r.State == cloud.Ready || r.State == cloud.Down) && (!tagged || tag != "")
	}
	now, exists := th.region.Get(th.Ref)
	p.now = now
	for _, ref := range now.Linked(cloud.AttachedTo, cloud.BoundTo, cloud.DiesWith) {
		p.instance, exists = w.byRef[ref], settled(th.region.Get(ref))
	}
	return p, settled(now, exists)
}
