package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// evidence returns the word for what makes r the model's, or "" if nothing does.
func (c *check) evidence(r *cloud.Resource) string {
	mark, byID := rules.MarkOf(c.Region.scope.Cloud, r), !rules.Cloud(c.Region.scope.Cloud).ReusedIDs
	switch {
	case c.isAnotherCopy(r):
		return ""
	case mark.Model != "" && mark.Model == c.Plan.Model:
		return mark.By
	case rules.IsProfileOf(r, c.Plan.Model, cmp.Or(c.Plan.Names...)):
		return rules.ByName
	case (rules.Imported(r, mark, c.Plan.Model) || (byID && mark == rules.Mark{})) && c.recorded(r):
		return rules.ByRecord
	case mark.CopyOf != "" && mark.CopyOf == c.Plan.Model && c.recordedDespiteSign(r, byID):
		return rules.ByRecord
	case mark != rules.Mark{}:
		return ""
	}
	if lent := c.lentEvidence(r); lent != "" {
		return lent
	}
	if link := c.Region.remembered[r.Ref()]; byID && c.stillHolds(link, r) {
		return link.Evidence
	}
	if c.shortName(r) != (rules.Name{}) {
		return rules.ByShortName
	}
	return ""
}

// recorded reports whether Juju's record vouches for r. One that is being destroyed sheds what it had.
func (c *check) recorded(r *cloud.Resource) bool {
	letGo := c.Record.Whole && !c.Record.Dying && !c.Record.Holds[r.Ref()]
	return (c.Plan.Record.Holds[r.Ref()] && !letGo) || (c.Plan.Filed[r.Ref()] && c.shortName(r) != rules.Name{})
}

// recordedDespiteSign reports whether a record lists, or listed, what looks like a copy.
func (c *check) recordedDespiteSign(r *cloud.Resource, byID bool) bool {
	if !byID {
		return r.CopySign != "" && c.recorded(r)
	}
	link := c.Region.remembered[r.Ref()]
	return c.recorded(r) || c.Plan.Filed[r.Ref()] || (link.Evidence == rules.ByRecord && c.stillHolds(link, r))
}

// isAnotherCopy reports whether Juju's word puts the model's own in another project or pool than r.
func (c *check) isAnotherCopy(r *cloud.Resource) bool {
	row := rules.Cloud(c.Region.scope.Cloud)
	return (row.Projects && !rules.InProject(r, c.Region.scope.Region, cmp.Or(c.Record.Project, c.Plan.Record.Project))) ||
		(row.ReusedIDs && r.Kind == cloud.Volume && rules.RecordedElsewhere(r, slices.Collect(maps.Keys(c.Plan.Record.Holds))))
}

// lentEvidence returns what r has from its bearers, all of which must be the model's.
func (c *check) lentEvidence(r *cloud.Resource) (lent string) {
	for _, bearer := range c.Region.bearersOf(r) {
		// What is on a port is the model's only by way of an instance.
		if bearer.Kind == cloud.Port && len(c.Region.bearersOf(bearer)) == 0 && c.Region.remembered[bearer.Ref()].Via.ID == "" {
			return ""
		}
		if word := c.evidence(bearer); !rules.Evidence(word).Proof {
			return word
		}
		lent = rules.ByInstance
	}
	return lent
}

// stillHolds reports whether a remembered link proves r the model's.
func (c *check) stillHolds(link Link, r *cloud.Resource) bool {
	memory := rules.Memory{Model: link.Model, Name: link.Name, Via: link.Via, Tentative: link.Tentative}
	isModels := func(ref cloud.Ref) bool {
		return c.Region.absent(ref) || (c.Region.get(ref) != nil && c.evidence(c.Region.get(ref)) != "")
	}
	// What had a mark and has lost it was taken out of its model.
	return link.Ref == r.Ref() && link.Model == c.Plan.Model && !rules.Evidence(link.Evidence).Mark &&
		memory.Holds(r, c.Region.get(link.Via), isModels)
}

// noteErased refuses nothing. It gathers what a later run will need to finish the delete.
func (c *check) noteErased() Verdict {
	c.noteIfRecorded(c.subject())
	c.erases = append(c.erases, c.linksThrough(c.subject())...)
	return Verdict{}
}

func (c *check) noteIfRecorded(r *cloud.Resource) {
	if c.recorded(r) && c.evidence(r) == rules.ByRecord {
		c.erases = append(c.erases, Link{Ref: r.Ref(), Model: c.Plan.Model, Name: r.Name, Evidence: rules.ByRecord})
	}
}

// linksThrough returns the proofs that run through a resource of the model's.
func (c *check) linksThrough(bearer *cloud.Resource) (links []Link) {
	for _, part := range c.Region.around(bearer) {
		if c.Region.lends(part, bearer) && c.evidence(part) != "" && !saysItIsFree(part, bearer) {
			evidence := cmp.Or(rules.Kind(part.Kind).Only, c.evidence(part))
			links = append(links, Link{Ref: part.Ref(), Model: c.Plan.Model, Name: part.Name, Evidence: evidence,
				Via: bearer.Ref(), Indirect: bearer.Ref() != c.Subject})
			links = append(links, c.linksThrough(part)...)
		}
	}
	return links
}

// saysItIsFree reports whether only the bearer tells of their link. Kinds are
// listed apart, so the part may have been taken off in between.
func saysItIsFree(part, bearer *cloud.Resource) bool {
	return part.State == cloud.Ready && !slices.ContainsFunc(part.Links, func(link cloud.Link) bool { return link.To == bearer.Ref() })
}

// shortName returns the reading of r's name that fits the model, if any does.
func (c *check) shortName(r *cloud.Resource) rules.Name {
	for _, name := range rules.Hints(c.Region.scope.Cloud, r) {
		if slices.ContainsFunc(c.Plan.Names, func(model string) bool { return name.Fits(c.Plan.Model, model) }) {
			return name
		}
	}
	return rules.Name{}
}

// machineOf returns the machine that an instance or a group was made for, or "".
func (c *check) machineOf(r *cloud.Resource) string {
	if name, ok := rules.MachineTag(r); ok {
		return name.Machine
	}
	if name, ok := rules.FullName(c.Region.scope.Cloud, r.Kind, r.Name); ok {
		return name.Machine
	}
	return c.shortName(r).Machine
}
