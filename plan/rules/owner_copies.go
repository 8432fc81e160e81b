package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/internal/say"
	"github.com/juju-reaper/reaper/plan/list"
)

// retrySpan is how long Juju may go on launching instances for one machine. It
// makes about ten attempts of five minutes each, and records the last.
const retrySpan = 2 * time.Hour

const (
	looksLikeCopy = "it has the model's tag, but looks like a copy: "
	cureForDoubt  = "; delete it by hand, or remove its " + TagModel + " tag to keep it"
)

// disownCopies takes from each model what only looks like its own. What Juju cannot
// have made is nobody's. What it may have made stays the model's, and gets a Doubt.
func (f *Facts) disownCopies() {
	for _, r := range f.Resources {
		switch {
		case r.Owner != nil:
			f.judgeOwned(r)
		case r.Signature.CopyOf != "":
			f.judgeSignedCopy(r)
		default:
			f.judgeUnsignedCopy(r)
		}
	}
}

func (r *Resource) disown(m *Model, why string) {
	r.Ownership = Ownership{Formerly: m, Disowned: true, WhyNot: why, RecordedBy: r.RecordedBy}
}

// restsOnSignature reports whether r is a model's although its record does not list it, and nothing has put that in doubt.
func (r *Resource) restsOnSignature() bool {
	return r.Owner != nil && r.RecordedBy != r.Owner && r.Doubt == ""
}

// judgeOwned disowns r if its place, its root disk or its instance shows it to be a copy.
func (f *Facts) judgeOwned(r *Resource) {
	m := r.Owner
	if !m.mayHave(r) {
		r.disown(m, "the model is in project "+m.Project()+", so this is a copy")
		return
	}
	if r.RecordedBy == m {
		return
	}
	if sign := signOfCopiedRoot(r); sign != "" && !f.wasPlanned(r) {
		r.Signature = r.Signature.unlessCopy(sign)
		r.disown(m, looksLikeCopy+sign)
		return
	}
	// Instances come first, so each has been judged before its parts.
	if host := list.First(r.hosts(), func(host *Resource) bool { return host.Formerly == m }); host != nil {
		r.disown(m, "it is part of "+host.Label()+", which is a copy")
	}
}

// signOfCopiedRoot says what shows that a server boots from a copy. Nova does not tell which
// volume is the root, so each that could be must be a copy. Juju's own root dies with its server.
func signOfCopiedRoot(r *Resource) string {
	if r.Image != cloud.FromVolume {
		return ""
	}
	roots := r.Region.listed(r.Linked(cloud.TakesAlong))
	if len(r.Linked(cloud.TakesAlong)) == 0 {
		roots = r.LinkedFrom(cloud.AttachedTo)
	}
	if len(roots) == 0 || slices.ContainsFunc(roots, func(root *Resource) bool { return root.CopySign == "" }) {
		return ""
	}
	return "it boots from " + roots[0].Label() + ", and " + roots[0].CopySign
}

// judgeSignedCopy settles what has a model's tag, and is not as Juju makes it. It is the
// model's all the same if that has imported it.
func (f *Facts) judgeSignedCopy(r *Resource) {
	m := f.ensure(r.Signature.CopyOf)
	remembered := f.memories[r.Key()]
	sameSerial := remembered.Item != nil && r.Serial != "" && remembered.Serial == r.Serial
	isKnown := sameSerial || r.Region.cloud.knownByID(r)
	if isKnown && f.wasRecorded(r, m) {
		r.Owner = m
		r.Evidence = plan.EvidenceRecord
		return
	}
	r.disown(m, looksLikeCopy+r.Signature.WhyCopy)
}

// wasRecorded reports whether any record of m's lists r, or did when an earlier
// run began to delete it. A dying model's record drops what still exists.
func (f *Facts) wasRecorded(r *Resource, m *Model) bool {
	if r.RecordedBy == m {
		return true
	}
	item := f.recall(r)
	if item == nil || item.ModelUUID != m.UUID || item.Evidence != plan.EvidenceRecord {
		return false
	}
	return !m.Listed || m.Dying()
}

// judgeUnsignedCopy keeps a name from suggesting a model, since a restore brings back the name too.
func (f *Facts) judgeUnsignedCopy(r *Resource) {
	if r.CopySign == "" || !r.Claimable() || len(r.ShortNames()) == 0 {
		return
	}
	partOfInstance := len(r.hosts()) > 0 || f.recall(r) != nil
	if !partOfInstance {
		r.disown(nil, "it has a name like Juju's, but looks like a copy: "+r.CopySign)
	}
}

// wasPlanned reports whether an earlier plan or run set out to delete r. That one
// still saw the record and the links that its deletes have erased.
func (f *Facts) wasPlanned(r *Resource) bool {
	deletesIt := func(item *plan.Item) bool {
		if item == nil || item.Action != plan.Delete {
			return false
		}
		return item.ModelUUID == r.Owner.UUID && item.Serial == r.Serial
	}
	// A saved plan has erased nothing yet, and may have been edited. It counts only for the links that it remembers.
	inThisRun := f.Underway && deletesIt(f.approval.items[r.Key()])
	return inThisRun || deletesIt(f.memories[r.Key()].Item)
}

// doubtLateInstances finds the instances that were launched long after their machine
// had one, or from another image. Juju's retries come before the instance that it records, or soon after.
func (f *Facts) doubtLateInstances() {
	suspects := list.Filter(f.Resources, func(r *Resource) bool { return r.IsInstance() && r.restsOnSignature() && !f.wasPlanned(r) })
	if len(suspects) == 0 {
		return
	}
	launches := f.firstLaunches()
	for _, r := range suspects {
		original, known := launches[machineKey{r.Owner, r.Owner.MachineOf(r)}]
		if late := r.Created.Sub(original.at); known && late > retrySpan {
			r.Doubt = "it was made " + say.Roughly(late) + " after instance " + original.id + " of the same machine, so it may be a restored copy" + cureForDoubt
		} else if original.image != "" && r.Image != "" && r.Image != original.image {
			r.Doubt = "it was launched from " + r.Image + ", unlike instance " + original.id + " of the same machine, so it may be a restored copy" + cureForDoubt
		}
	}
}

type machineKey struct {
	model  *Model
	number string
}

type launch struct {
	id, image string
	at        time.Time
	recorded  bool
}

// firstLaunches returns each machine's own instance: the recorded one, or else the
// earliest. Those that reaper has deleted count, or the next run would take the copy.
func (f *Facts) firstLaunches() map[machineKey]launch {
	launches := map[machineKey]launch{}
	note := func(key machineKey, this launch) {
		if key.number == "" || this.at.IsZero() {
			return
		}
		other, known := launches[key]
		isEarlier := cmp.Or(this.at.Compare(other.at), cmp.Compare(this.id, other.id)) < 0
		if !known || this.recorded || (isEarlier && !other.recorded) {
			launches[key] = this
		}
	}
	for _, r := range list.Filter(f.Resources, (*Resource).IsInstance) {
		if m := r.Owner; m != nil {
			note(machineKey{m, m.MachineOf(r)}, launch{r.ID, r.Image, r.Created, r.RecordedBy == m})
		}
	}
	for _, item := range f.deletedInstances() {
		if m := f.byUUID[item.ModelUUID]; m != nil && !slices.Contains(surplusReasons, item.Reason) {
			name := list.First(readAll(shortForms[item.Kind], item.Name), m.Fits)
			note(machineKey{m, name.Machine}, launch{id: item.ID, image: item.Image, at: item.Created})
		}
	}
	return launches
}

// deletedInstances returns those that this run or an earlier one has set out to delete.
func (f *Facts) deletedInstances() (deleted []plan.Item) {
	for _, items := range [][]plan.Item{f.Memory.Gone, f.Memory.Items, f.approval.Resources} {
		deleted = append(deleted, list.Filter(items, func(item plan.Item) bool { return item.Kind == cloud.Instance && item.Action == plan.Delete })...)
	}
	return deleted
}
