package rules

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// Every field of a row grants something, so a missing row or field keeps.

// kindRow says when resources of one kind may be deleted.
type kindRow struct {
	take bool
	// runsAgents means that while one exists, Juju's destroy may run hooks.
	runsAgents bool
	// renewed means that Juju makes one anew now and then, so that its date tells nothing of the model's use.
	renewed bool
	// only is the evidence of a kind that Juju never makes. No tag improves on it.
	only plan.Evidence
	// parent is the kind whose delete would erase that evidence.
	parent cloud.Kind
	// mayLackDate means that an undated one need not be taken for young.
	mayLackDate bool
	// jujuSpares means that Juju's own teardown never deletes one.
	jujuSpares bool
	// taggable means that one of the model's own takes reaper's tags.
	taggable bool
	// despiteUnread are the kinds that need not have been listed for one to go.
	despiteUnread []cloud.Kind
}

var (
	balancing    = []cloud.Kind{cloud.LoadBalancer, cloud.TargetGroup}
	identities   = []cloud.Kind{cloud.InstanceProfile, cloud.Role, cloud.Policy}
	notInstances = slices.Concat(balancing, identities,
		[]cloud.Kind{cloud.Volume, cloud.Port, cloud.SecurityGroup, cloud.Address, cloud.Snapshot, cloud.Trunk, cloud.Profile})
	// ofWorkload has no take: only what a cluster made, with its --include word, goes.
	ofWorkload = kindRow{mayLackDate: true, jujuSpares: true, despiteUnread: notInstances}
	// Nothing in a cluster goes unless all of it was listed.
	ofCluster        = kindRow{take: true, despiteUnread: []cloud.Kind{}}
	renewedOfCluster = kindRow{take: true, renewed: true, despiteUnread: []cloud.Kind{}}
)

var kinds = map[cloud.Kind]kindRow{
	cloud.Instance: {take: true, runsAgents: true, taggable: true,
		despiteUnread: slices.Concat(identities, []cloud.Kind{cloud.Instance, cloud.Volume, cloud.SecurityGroup, cloud.Address, cloud.Snapshot, cloud.Trunk, cloud.Profile})},
	cloud.Volume: {take: true, taggable: true, despiteUnread: notInstances},
	cloud.Port:   {take: true, mayLackDate: true, despiteUnread: notInstances},
	cloud.SecurityGroup: {take: true, taggable: true, mayLackDate: true,
		despiteUnread: slices.Concat(balancing, identities, []cloud.Kind{cloud.Volume, cloud.SecurityGroup, cloud.Address, cloud.Snapshot, cloud.Trunk})},
	cloud.Address:  {take: true, only: plan.EvidenceAddress, parent: cloud.Instance, mayLackDate: true, jujuSpares: true, despiteUnread: notInstances},
	cloud.Snapshot: {take: true, only: plan.EvidenceSnapshot, parent: cloud.Volume, jujuSpares: true, despiteUnread: notInstances},
	cloud.Profile:  {take: true, taggable: true, mayLackDate: true, despiteUnread: notInstances},
	cloud.Trunk:    {take: true, mayLackDate: true, jujuSpares: true, despiteUnread: notInstances},

	cloud.Namespace:   {take: true, runsAgents: true, taggable: true, despiteUnread: []cloud.Kind{}},
	cloud.StatefulSet: ofCluster, cloud.ClusterRole: ofCluster, cloud.ClusterRoleBinding: ofCluster, cloud.StorageClass: ofCluster,
	cloud.MutatingWebhook: renewedOfCluster, cloud.ValidatingWebhook: renewedOfCluster, cloud.Secret: renewedOfCluster,
	cloud.ServiceAccount: renewedOfCluster, cloud.NamespaceRole: renewedOfCluster, cloud.RoleBinding: renewedOfCluster,
	cloud.Definition: {despiteUnread: []cloud.Kind{}},

	cloud.LoadBalancer: ofWorkload, cloud.TargetGroup: ofWorkload, cloud.InstanceProfile: ofWorkload, cloud.Role: ofWorkload, cloud.Policy: ofWorkload,
}

// RunsAgents reports whether Juju's agents run in a kind, which must have gone before Juju is told.
func RunsAgents(kind cloud.Kind) bool { return kinds[kind].runsAgents }

// evidenceRow says what one word of evidence is worth.
type evidenceRow struct {
	proof bool
	// signed means that the resource itself bears it, so it outlives every link.
	signed bool
	// include is the --include word that makes up for the lack of proof.
	include string
	// workload marks the evidence of what a cluster made, and holds the kinds that must be listed to judge that.
	workload []cloud.Kind
}

var evidence = map[plan.Evidence]evidenceRow{
	plan.EvidenceTag:       {proof: true, signed: true},
	plan.EvidenceName:      {proof: true, signed: true},
	plan.EvidenceRecord:    {proof: true},
	plan.EvidenceInstance:  {proof: true},
	plan.EvidenceNamespace: {proof: true},
	plan.EvidenceJournal:   {proof: true},
	plan.EvidenceAddress:   {include: "addresses"},
	plan.EvidenceSnapshot:  {include: "snapshots"},
	plan.EvidenceShortName: {include: "name-matches"},

	plan.EvidenceLoadBalancer:   {include: "load-balancers", workload: append([]cloud.Kind{cloud.Instance, cloud.Port, cloud.Address}, balancing...)},
	plan.EvidenceWorkloadVolume: {include: "workload-volumes", workload: []cloud.Kind{cloud.Instance, cloud.Volume, cloud.Snapshot, cloud.LoadBalancer}},
	plan.EvidenceIAMName:        {include: "iam", workload: append([]cloud.Kind{cloud.Instance}, identities...)},
}

// mayTake reports whether the tables let a resource of this kind be deleted on
// this evidence, given the --include words.
func mayTake(kind cloud.Kind, word plan.Evidence, included []string) bool {
	enough := func(row evidenceRow) bool {
		optedIn := row.workload == nil && slices.Contains(included, row.include)
		return row.proof || optedIn
	}
	row := kinds[kind]
	if !row.take || !enough(evidence[word]) {
		return false
	}
	return row.only == "" || enough(evidence[row.only])
}

// KindsFor returns the workload's kinds that the --include words need listed in full.
func KindsFor(include plan.Include) []cloud.Kind {
	included := include.Words()
	var needed []cloud.Kind
	for _, row := range evidence {
		if slices.Contains(included, row.include) {
			needed = append(needed, row.workload...)
		}
	}
	return slices.DeleteFunc(cloud.Kinds(), func(kind cloud.Kind) bool { return !kind.OfWorkload() || !slices.Contains(needed, kind) })
}

// end is an end of a link, which runs from the near resource to the far one.
type end int

// Which end is deleted first. With none of these, both stay.
const (
	nearEnd end = iota + 1
	farEnd
	eitherEnd
	// revoked means that the link itself is removed, and then either may go.
	revoked
)

// linkRow says what one type of link means.
type linkRow struct {
	// nearMayGo and farMayGo allow one end to be deleted while the other stays.
	nearMayGo, farMayGo bool
	// inherits is the evidence by which the near end has the owner of the far end.
	inherits plan.Evidence
	first    end
	// reversed means that the far end tells of the link, so all the above is
	// to be read with the ends swapped.
	reversed bool
}

var links = map[cloud.LinkType]linkRow{
	cloud.AttachedTo:     {first: farEnd, farMayGo: true},
	cloud.BoundTo:        {first: farEnd, inherits: plan.EvidenceInstance},
	cloud.DiesWith:       {first: farEnd, inherits: plan.EvidenceInstance},
	cloud.TakesAlong:     {first: farEnd, inherits: plan.EvidenceInstance, reversed: true},
	cloud.MemberOf:       {first: nearEnd, nearMayGo: true},
	cloud.RuleNames:      {first: revoked, nearMayGo: true},
	cloud.LosesRule:      {first: eitherEnd, nearMayGo: true, farMayGo: true},
	cloud.AssociatedWith: {first: farEnd, inherits: plan.EvidenceAddress, farMayGo: true},
	cloud.CopyOf:         {first: eitherEnd, inherits: plan.EvidenceSnapshot, farMayGo: true},
	cloud.Pins:           {first: nearEnd, inherits: plan.EvidenceSnapshot},
	cloud.ParentPort:     {first: nearEnd, inherits: plan.EvidenceInstance},
	cloud.SubPort:        {first: nearEnd, nearMayGo: true},
	cloud.PartOf:         {first: farEnd, farMayGo: true},
	cloud.ListensOn:      {first: nearEnd, nearMayGo: true},
	cloud.Uses:           {first: nearEnd, nearMayGo: true},
	cloud.Inside:         {first: nearEnd, inherits: plan.EvidenceNamespace},
	cloud.ClaimedIn:      {first: farEnd, inherits: plan.EvidenceNamespace, farMayGo: true},
	cloud.Calls:          {first: eitherEnd, nearMayGo: true, farMayGo: true},
	cloud.Precedes:       {first: nearEnd},
}
