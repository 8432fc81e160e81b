package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// disownCopies takes from each model what only looks like its own. What Juju
// cannot have made is nobody's. What it may have made stays the model's and is
// doubted: it is kept, and a kill does not call the model gone.
func (o *owners) disownCopies() {
	for _, n := range o.nodes {
		o.judgeCopy(n)
	}
	o.doubtNamesakeVolumes()
	o.doubtLooseRootDisks()
	o.doubtLateInstances()
	o.doubtReturned()
}

func (o *owners) disown(n *node, m *model, why string) {
	c := o.claim(n)
	*c = claim{formerly: m, disputed: true, lapsed: why, recordedBy: c.recordedBy}
}

func (o *owners) suspect(n *node, why string) {
	c := o.claim(n)
	c.twinned = true
	c.lapsed = why
}

// unrecorded returns the resources that a model has by their marks alone, and that nothing has put in doubt.
func (o *owners) unrecorded() []*node {
	return filter(o.nodes, func(n *node) bool {
		c := o.claim(n)
		return c.model != nil && c.recordedBy != c.model && !c.twinned
	})
}

func (o *owners) judgeCopy(n *node) {
	m := o.owner(n)
	if m == nil && n.mark.CopyOf != "" {
		o.judgeMarkedCopy(n)
		return
	}
	if m == nil {
		o.judgeUnmarkedCopy(n)
		return
	}
	if !m.mayHave(n) {
		o.disown(n, m, "the model is in project "+m.project()+", so this is a copy")
		return
	}
	if o.claim(n).recordedBy == m {
		return
	}
	if n.region.row().ReusedIDs && m.record != nil && rules.RecordedElsewhere(n.Resource, m.recorded()) {
		o.disown(n, m, "the model's volume of that name is in another pool, so this is a copy")
		return
	}
	// Instances come first, so each has been judged before its parts.
	if host := first(n.hosts(), func(host *node) bool { return o.claim(host).formerly == m }); host != nil {
		o.disown(n, m, "it is part of "+host.label()+", which is a copy")
	}
}

// judgeMarkedCopy settles what has a model's tag, and is not as Juju makes it.
func (o *owners) judgeMarkedCopy(n *node) {
	m, c := o.ensure(n.mark.CopyOf), o.claim(n)
	if o.wasRecorded(n, m) {
		c.model = m
		c.evidence = EvidenceRecord
		return
	}
	why := "it has the model's key under a name that Juju would not give: a copy, or renamed"
	if sign := rules.WhyCopy(n.region.place.Cloud, n.Resource); sign != "" {
		why = "it has the model's tag, but looks like a copy: " + sign
	}
	o.disown(n, m, why)
}

// wasRecorded reports whether any record of m's lists n, or did when an earlier
// run began to delete it. A dying model's record drops what still exists.
func (o *owners) wasRecorded(n *node, m *model) bool {
	recorded := o.claim(n).recordedBy == m
	if n.region.row().ReusedIDs {
		// A name proves nothing there, unless the controller itself gives it.
		return recorded && m.listed && n.CopySign != ""
	}
	if recorded {
		return true
	}
	item := o.recalled(n)
	if item == nil || item.ModelUUID != m.uuid || item.Evidence != EvidenceRecord {
		return false
	}
	return !m.listed || m.dying()
}

// judgeUnmarkedCopy keeps a name from suggesting a model, since a restore brings back the name too.
func (o *owners) judgeUnmarkedCopy(n *node) {
	if n.CopySign == "" || !o.claimable(n) || len(n.shortNames()) == 0 {
		return
	}
	partOfInstance := len(n.hosts()) > 0 || o.recalled(n) != nil
	if !partOfInstance {
		o.disown(n, nil, "it has a name like Juju's, but looks like a copy: "+n.CopySign)
	}
}

// doubtNamesakeVolumes finds LXD's copies in another pool, which keep both name and keys.
func (o *owners) doubtNamesakeVolumes() {
	type original struct {
		*model
		*region
		name string
	}
	isLXDVolume := func(n *node) bool { return n.Kind == cloud.Volume && n.region.row().ReusedIDs }
	count := map[original]int{}
	for _, n := range filter(o.nodes, isLXDVolume) {
		count[original{o.owner(n), n.region, n.Name}]++
	}
	for _, n := range filter(o.unrecorded(), isLXDVolume) {
		if count[original{o.owner(n), n.region, n.Name}] > 1 {
			o.suspect(n, "another pool has a volume of the same name and keys, and nothing tells which is the copy: rename the copy")
		}
	}
}

const cureForDoubt = "; delete it by hand, or remove its " + rules.TagModel + " tag to keep it"

// doubtLooseRootDisks finds what passes for a root disk and is no instance's. Juju's
// own die with their instance, so this one was restored, or someone has saved it.
func (o *owners) doubtLooseRootDisks() {
	for _, n := range o.unrecorded() {
		if !rules.MayBeRootDisk(n.region.place.Cloud, n.Resource) || o.isRootDisk(n) {
			continue
		}
		if n.CopySign != "" {
			o.suspect(n, "it is no machine's root disk, and may be a copy: "+n.CopySign+cureForDoubt)
		} else if rules.HasMachinesTags(n.Resource) {
			o.suspect(n, "it is no machine's root disk, and may be your own with a copy of a machine's tags"+cureForDoubt)
		}
	}
}

// isRootDisk reports whether n is the root disk of an instance, or was until that was deleted.
func (o *owners) isRootDisk(n *node) bool {
	if n.State == cloud.Deleting || len(n.hosts()) > 0 || len(n.Linked(cloud.DiesWith)) > 0 {
		return true
	}
	if slices.ContainsFunc(n.users(), func(user *node) bool { return n.Name == user.Name+"-root" }) {
		return true
	}
	return o.judgedBefore(n)
}

// judgedBefore reports whether an earlier plan or run set out to delete n. That one
// still saw the record and the links that its deletes have erased.
func (o *owners) judgedBefore(n *node) bool {
	deletes := func(item *Item) bool {
		return item != nil && item.Action == Delete && item.ModelUUID == o.owner(n).uuid && item.Serial == n.Serial
	}
	return deletes(o.earlierItems[n.key()]) || deletes(o.recollections[n.key()].Item)
}

// doubtLateInstances finds the instances that were launched long after their machine
// had one. Juju's retries come before the instance that it records, or soon after.
func (o *owners) doubtLateInstances() {
	launched := o.machineLaunches()
	for _, n := range filter(o.unrecorded(), (*node).isInstance) {
		m := o.owner(n)
		original, known := launched[machineKey{m, m.machineOf(n)}]
		if !known || o.judgedBefore(n) {
			continue
		}
		if late := n.Created.Sub(original.at); late > rules.RetrySpan {
			o.suspect(n, "it was made "+roughly(late)+" after instance "+original.id+" of the same machine, so it may be a restored copy"+cureForDoubt)
		}
	}
}

type machineKey struct {
	model  *model
	number string
}

type launch struct {
	id       string
	at       time.Time
	recorded bool
}

// machineLaunches returns each machine's own instance: the recorded one, or else the
// earliest. Those that reaper has deleted count, or the next run would take the copy.
func (o *owners) machineLaunches() map[machineKey]launch {
	launched := map[machineKey]launch{}
	note := func(key machineKey, this launch) {
		if key.number == "" || this.at.IsZero() {
			return
		}
		other, known := launched[key]
		earlier := cmp.Or(this.at.Compare(other.at), cmp.Compare(this.id, other.id)) < 0
		if !known || this.recorded || (earlier && !other.recorded) {
			launched[key] = this
		}
	}
	for _, n := range filter(o.nodes, (*node).isInstance) {
		if m := o.owner(n); m != nil {
			note(machineKey{m, m.machineOf(n)}, launch{n.ID, n.Created, o.claim(n).recordedBy == m})
		}
	}
	for _, item := range slices.Concat(o.memory.Gone, o.memory.Items, cmp.Or(o.earlier, &Document{}).Resources) {
		m := o.byUUID[item.ModelUUID]
		surplus := item.Reason == ReasonDuplicate || item.Reason == ReasonUnrecorded
		if m == nil || item.Kind != cloud.Instance || item.Action != Delete || surplus {
			continue
		}
		name := first(rules.ShortNames(item.Kind, item.Name), m.fits)
		note(machineKey{m, name.Machine}, launch{id: item.ID, at: item.Created})
	}
	return launched
}

// doubtReturned keeps a sweep from what reaper has confirmed gone before. Someone has
// brought it back, and on LXD an export keeps its name, keys and date. A kill still takes it.
func (o *owners) doubtReturned() {
	if !o.byPolicy {
		return
	}
	type identity struct {
		model, name string
		kind        cloud.Kind
	}
	gone := map[identity][]*Item{}
	for i := range o.memory.Gone {
		item := &o.memory.Gone[i]
		id := identity{item.ModelUUID, item.Name, item.Kind}
		gone[id] = append(gone[id], item)
	}
	for _, n := range o.unrecorded() {
		// Where ids are never reused, or this very run deleted it, a listing merely lags.
		if !n.region.row().ReusedIDs || (o.underway && o.judgedBefore(n)) {
			continue
		}
		m := o.owner(n)
		returned := slices.ContainsFunc(gone[identity{m.uuid, n.Name, n.Kind}], func(item *Item) bool {
			// Juju launches a pending machine again under the same name.
			relaunched := item.Key() == n.key() && n.Created.After(item.Created)
			return !n.isInstance() || !relaunched
		})
		if returned {
			o.suspect(n, "reaper has deleted this before, so someone has brought it back; "+m.command("kill", m.uuid)+" deletes it again")
		}
	}
}
