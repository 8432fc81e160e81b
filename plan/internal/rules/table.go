// Package rules is all that the planner and the gate share: what proves a
// resource a model's, what protects it, and what a delete takes along.
//
// Every field of a row grants something, so a missing row or field keeps.
package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// KindRow says when resources of one kind may be deleted.
type KindRow struct {
	Take bool
	// Only is the evidence of a kind that Juju never makes. No tag improves on it.
	Only string
	// Bearer is the kind whose delete would erase that evidence.
	Bearer cloud.Kind
	// MayLackDate means that an undated one need not be taken for young.
	MayLackDate bool
	// JujuSpares means that Juju's own teardown never deletes one.
	JujuSpares bool
	// JujuSparesUsed means that it passes over one that is still in use.
	JujuSparesUsed bool
	// NeverSurplus means that a live model needs it, although no record lists it.
	NeverSurplus bool
	// Carries means that one of the model's own takes reaper's tags. See the function.
	Carries bool
	// DespiteUnread are the kinds that need not have been listed for one to go.
	DespiteUnread []cloud.Kind
}

var (
	balancing    = []cloud.Kind{cloud.LoadBalancer, cloud.TargetGroup}
	identities   = []cloud.Kind{cloud.InstanceProfile, cloud.Role, cloud.Policy}
	notInstances = slices.Concat(balancing, identities,
		[]cloud.Kind{cloud.Volume, cloud.Port, cloud.SecurityGroup, cloud.Address, cloud.Snapshot, cloud.Trunk, cloud.Profile})
	// ofWorkload has no Take: only a Claim, with its --include word, takes one.
	ofWorkload = KindRow{MayLackDate: true, JujuSpares: true, DespiteUnread: notInstances}
)

var kinds = map[cloud.Kind]KindRow{
	cloud.Instance: {Take: true, Carries: true,
		DespiteUnread: slices.Concat(identities, []cloud.Kind{cloud.Instance, cloud.Volume, cloud.SecurityGroup, cloud.Address, cloud.Snapshot, cloud.Trunk, cloud.Profile})},
	cloud.Volume: {Take: true, Carries: true, DespiteUnread: notInstances},
	cloud.Port:   {Take: true, MayLackDate: true, DespiteUnread: notInstances},
	cloud.SecurityGroup: {Take: true, Carries: true, MayLackDate: true,
		DespiteUnread: slices.Concat(balancing, identities, []cloud.Kind{cloud.Volume, cloud.SecurityGroup, cloud.Address, cloud.Snapshot, cloud.Trunk})},
	cloud.Address:  {Take: true, Only: ByAddress, Bearer: cloud.Instance, MayLackDate: true, JujuSpares: true, DespiteUnread: notInstances},
	cloud.Snapshot: {Take: true, Only: BySnapshot, Bearer: cloud.Volume, JujuSpares: true, DespiteUnread: notInstances},
	cloud.Profile:  {Take: true, Carries: true, MayLackDate: true, JujuSparesUsed: true, NeverSurplus: true, DespiteUnread: notInstances},
	cloud.Trunk:    {Take: true, MayLackDate: true, JujuSpares: true, DespiteUnread: notInstances},

	cloud.LoadBalancer: ofWorkload, cloud.TargetGroup: ofWorkload, cloud.InstanceProfile: ofWorkload, cloud.Role: ofWorkload, cloud.Policy: ofWorkload,
}

// Kind returns a kind's row.
func Kind(kind cloud.Kind) KindRow { return kinds[kind] }

// MayLackDate reports whether an undated resource need not be taken for young.
func MayLackDate(cloudName string, kind cloud.Kind) bool {
	return kinds[kind].MayLackDate || slices.Contains(clouds[cloudName].undated, kind)
}

// The words for what ties a resource to a model.
const (
	ByTag       = "tag"
	ByName      = "name"
	ByRecord    = "record"
	ByInstance  = "instance"
	ByJournal   = "journal"
	ByAddress   = "address"
	BySnapshot  = "snapshot"
	ByShortName = "short-name"

	ByBalancer      = "load-balancer"
	ByClusterVolume = "workload-volume"
	ByIAMName       = "iam-name"
	ByHint          = "hint"
)

// EvidenceRow says what one word of evidence is worth.
type EvidenceRow struct {
	Proof bool
	// Mark means that the resource bears it, so it outlives every link.
	Mark bool
	// Include is the --include word that makes up for the lack of proof.
	Include string
	// Workload marks the evidence of a Claim, and holds the kinds that must be listed to judge one.
	Workload []cloud.Kind
}

var evidence = map[string]EvidenceRow{
	ByTag:       {Proof: true, Mark: true},
	ByName:      {Proof: true, Mark: true},
	ByRecord:    {Proof: true},
	ByInstance:  {Proof: true},
	ByJournal:   {Proof: true},
	ByAddress:   {Include: "addresses"},
	BySnapshot:  {Include: "snapshots"},
	ByShortName: {Include: "name-matches"},

	ByBalancer:      {Include: "load-balancers", Workload: append([]cloud.Kind{cloud.Instance, cloud.Port, cloud.Address}, balancing...)},
	ByClusterVolume: {Include: "workload-volumes", Workload: []cloud.Kind{cloud.Instance, cloud.Volume, cloud.Snapshot, cloud.LoadBalancer}},
	ByIAMName:       {Include: "iam", Workload: append([]cloud.Kind{cloud.Instance}, identities...)},
}

// Evidence returns the row of a word of evidence.
func Evidence[Word ~string](word Word) EvidenceRow { return evidence[string(word)] }

// MayTake reports whether the table lets a resource of this kind be deleted on
// this evidence, given the --include words.
func MayTake(kind cloud.Kind, word string, included []string) bool {
	enough := func(row EvidenceRow) bool {
		return row.Proof || (row.Include != "" && row.Workload == nil && slices.Contains(included, row.Include))
	}
	row := kinds[kind]
	return row.Take && enough(evidence[word]) && (row.Only == "" || enough(evidence[row.Only]))
}

// End is an end of a link, which runs from the near resource to the far one.
type End int

// Which end is deleted first. With none of these, both stay.
const (
	Near End = iota + 1
	Far
	Either
	// Revoked means that the link itself is removed, and then either may go.
	Revoked
)

// LinkRow says what one type of link means.
type LinkRow struct {
	// NearMayGo and FarMayGo allow one end to be deleted while the other stays.
	NearMayGo, FarMayGo bool
	// Lends is the evidence that the near end has from the owner of the far end.
	Lends string
	First End
	// Reversed means that the far end tells of the link, so all the above is
	// to be read with the ends swapped.
	Reversed bool
}

var links = map[cloud.LinkType]LinkRow{
	cloud.AttachedTo:     {First: Far, FarMayGo: true},
	cloud.BoundTo:        {First: Far, Lends: ByInstance},
	cloud.DiesWith:       {First: Far, Lends: ByInstance},
	cloud.TakesAlong:     {First: Far, Lends: ByInstance, Reversed: true},
	cloud.MemberOf:       {First: Near, NearMayGo: true},
	cloud.RuleNames:      {First: Revoked, NearMayGo: true},
	cloud.AssociatedWith: {First: Far, Lends: ByAddress, FarMayGo: true},
	cloud.CopyOf:         {First: Either, Lends: BySnapshot, FarMayGo: true},
	cloud.Pins:           {First: Near, Lends: BySnapshot},
	cloud.ParentPort:     {First: Near, Lends: ByInstance},
	cloud.SubPort:        {First: Near, NearMayGo: true},
	cloud.PartOf:         {First: Far, FarMayGo: true},
	cloud.ListensOn:      {First: Near, NearMayGo: true},
	cloud.Uses:           {First: Near, NearMayGo: true},
}

// Link returns the row of a type of link.
func Link(linkType cloud.LinkType) LinkRow { return links[linkType] }

// Uses returns what r serves: the far ends without which it may not be deleted.
func Uses(r *cloud.Resource) []cloud.Ref {
	var used []cloud.Ref
	for _, link := range r.Links {
		if row := links[link.Type]; !row.NearMayGo && !row.Reversed {
			used = append(used, link.To)
		}
	}
	return used
}
