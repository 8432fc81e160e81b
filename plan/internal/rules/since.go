package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// ChangedSince compares a resource as it was planned with a later look at it, and
// gives the reason, in the document's words, for which it must be spared after all.
func ChangedSince(cloudName string, planned, latest *cloud.Resource) (reason, detail string) {
	was, is := MarkOf(cloudName, planned), MarkOf(cloudName, latest)
	switch {
	case is.Released:
		return "released", "it was released after the plan"
	case is.By != ByTag && planned.Name != latest.Name:
		return "not-owned", "it was renamed after the plan"
	case was.CopyOf == "" && is.CopyOf != "" && latest.CopySign != "":
		return "not-owned", "it has changed since the plan: " + latest.CopySign
	case was != is:
		return "not-owned", "its model tag changed after the plan"
	case planned.Serial != latest.Serial:
		return "not-in-plan", "it was replaced after the plan by another of the same name"
	case latest.Lock == cloud.Locked && planned.Lock == cloud.Unlocked:
		return "locked", "it was locked after the plan"
	}
	for _, ref := range Uses(latest) {
		if !slices.Contains(Uses(planned), ref) {
			return "in-use", "it was attached to " + ref.String() + " after the plan"
		}
	}
	return "", ""
}

// Memory is what a journal or a plan says of a resource of a model.
type Memory struct {
	Model, Name string
	// Via is what it was part of, if anything.
	Via cloud.Ref
	// Tentative means that nobody saw the link hold as Via's delete was sent.
	Tentative bool
}

// Holds reports whether the memory still counts for r: r is as it was, and only
// a delete has broken the link. via is nil if that is gone, and isModels tells
// the model's other resources. The caller compares marks.
func (m Memory) Holds(r, via *cloud.Resource, isModels func(cloud.Ref) bool) bool {
	uses := Uses(r)
	stillLinked := slices.Contains(uses, m.Via)
	newUse := slices.ContainsFunc(uses, func(ref cloud.Ref) bool {
		if m.Via == (cloud.Ref{}) || (ref == m.Via && via != nil) {
			return !isModels(ref)
		}
		return ref != m.Via
	})
	// A living instance shows what is part of it, so it needs no memory.
	alive := via != nil && !via.State.Leaving()
	if r.Name != m.Name || newUse || (alive && (via.Kind == cloud.Instance || !stillLinked)) {
		return false
	}
	// The server's name is Juju's to give, and no edited plan's.
	server, _ := read(afterServer, r.Name)
	namedForIt := r.Kind == cloud.Port && m.Via.Kind == cloud.Instance && server.Fits(m.Model, "")
	return !m.Tentative || stillLinked || namedForIt
}
