package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// measure is what a quota counts.
type measure struct {
	// noun names the quota. heading is that of a column for it, if the usual ones have none.
	noun, heading string
	// of is one resource's share.
	of func(cloud.Kind, cloud.Size) int
	// unit words an amount, where that is no plain number.
	unit func(int) string
}

func ofKind(counted cloud.Kind) func(cloud.Kind, cloud.Size) int {
	return func(kind cloud.Kind, _ cloud.Size) int {
		if kind == counted {
			return 1
		}
		return 0
	}
}

var measures = map[string]measure{
	"vcpus":           {noun: "vCPU", of: func(_ cloud.Kind, size cloud.Size) int { return size.VCPUs }},
	"ram_mib":         {noun: "RAM", of: func(_ cloud.Kind, size cloud.Size) int { return size.RAMMiB }, unit: mebibytes},
	"disk_gib":        {noun: "disk", of: func(_ cloud.Kind, size cloud.Size) int { return size.DiskGiB }, unit: gibibytes},
	"instances":       {noun: "instances", of: ofKind(cloud.Instance)},
	"volumes":         {noun: "volumes", heading: "VOLUMES", of: ofKind(cloud.Volume)},
	"security_groups": {noun: "security groups", heading: "GROUPS", of: ofKind(cloud.SecurityGroup)},
	"floating_ips":    {noun: "floating IPs", heading: "IPS", of: ofKind(cloud.Address)},
	"ports":           {noun: "ports", heading: "PORTS", of: ofKind(cloud.Port)},
}

// fullest is the quota that is nearest to its limit. Where no cloud tells one, it is all that is in use.
type fullest struct {
	measure
	cloud.Quota
	// scope is nil if there is no quota.
	scope *plan.Scope
}

// fullness puts what is over a limit of zero first.
func fullness(q cloud.Quota) float64 {
	if q.Limit < 0 || q.Used <= 0 {
		return 0
	}
	return float64(q.Used) / max(float64(q.Limit), 0.5)
}

// findFullest returns nil if nothing is in use.
func findFullest(doc *plan.Document) *fullest {
	var found fullest
	for i, scope := range doc.Scopes {
		for _, q := range scope.Quotas {
			if m, known := measures[q.Name]; known && fullness(q) > fullness(found.Quota) {
				found = fullest{m, q, &doc.Scopes[i]}
			}
		}
	}
	if found.scope != nil {
		return &found
	}
	var used plan.Usage
	for _, scope := range doc.Scopes {
		used = used.Plus(scope.Other)
	}
	for _, m := range doc.Models {
		used = used.Plus(m.Usage)
	}
	// A container need have no limit on its CPUs.
	onLXD := slices.ContainsFunc(doc.Scopes, func(scope plan.Scope) bool { return scope.Cloud == "lxd" })
	if used.VCPUs > 0 && !onLXD {
		return &fullest{measure: measures["vcpus"], Quota: cloud.Quota{Name: "vcpus", Used: used.VCPUs}}
	}
	if used.Instances > 0 {
		return &fullest{measure: measures["instances"], Quota: cloud.Quota{Name: "instances", Used: used.Instances}}
	}
	if used.DiskGiB > 0 {
		return &fullest{measure: measures["disk_gib"], Quota: cloud.Quota{Name: "disk_gib", Used: used.DiskGiB}}
	}
	return nil
}

func (f *fullest) amount(n int) string {
	if f.unit != nil {
		return f.unit(n)
	}
	return number(n)
}

// isHeld tells what is a model's, or on its instances, from what is only shown beside it.
func isHeld(item *plan.Item) bool {
	bystander := item.Reason == plan.ReasonNotOwned || item.Reason == plan.ReasonReleased
	return !bystander && item.Evidence != plan.EvidenceShortName
}

// share is how much of the quota an item takes.
func (f *fullest) share(item *plan.Item) int {
	elsewhere := f.scope != nil && item.Place != f.scope.Place
	// Cinder's quota does not count a server's own disk.
	notCinders := f.Name == "disk_gib" && item.Cloud == "openstack" && item.Kind == cloud.Instance
	if elsewhere || notCinders || !isHeld(item) {
		return 0
	}
	return f.of(item.Kind, item.Size)
}

func (f *fullest) shareOf(items ...[]*plan.Item) (sum int) {
	for _, item := range slices.Concat(items...) {
		sum += f.share(item)
	}
	return sum
}

// quotaAnswer says which quota is the fullest, who holds most of it, and what would free it.
func (s *screen) quotaAnswer() (answer string, tone tone, remarks []string) {
	f := s.fullest
	remarks = present(s.largestHolder(), s.waysToFree())
	if f.scope == nil {
		used := map[string]string{"vcpus": number(f.Used) + " vCPU", "instances": count(f.Used, "instance"), "disk_gib": gibibytes(f.Used) + " of disk"}
		return "In use: " + used[f.Name] + ". reaper sees no quota here.", strong, remarks
	}
	answer = "The fullest quota is " + f.noun + onlyIf(len(s.doc.Scopes) > 1, ", in "+placeOf(*f.scope)) + ": " + f.amount(f.Used) + " of " + f.amount(f.Limit)
	if f.Limit > 0 {
		answer += " (" + number(100*f.Used/f.Limit) + "%)"
	}
	const nearlyFull = 0.9
	if fullness(f.Quota) >= nearlyFull {
		return answer + ".", bad, remarks
	}
	return answer + ".", strong, remarks
}

// holder is an owner, or a model whose owner nothing tells.
type holder struct {
	owner  string
	models []*model
	amount int
}

func (s *screen) largestHolder() string {
	f := s.fullest
	holders, rest := map[string]*holder{}, f.Used
	for _, m := range s.everyModel() {
		amount := f.shareOf(m.items[:]...)
		if amount == 0 || m.UUID == "" {
			continue
		}
		rest -= amount
		key := cmp.Or(m.Owner, m.UUID)
		if holders[key] == nil {
			holders[key] = &holder{owner: s.ownerOf(m.Model)}
		}
		holders[key].models = append(holders[key].models, m)
		holders[key].amount += amount
	}
	if len(holders) == 0 {
		return onlyIf(!s.incomplete(), "No Juju model holds any of that"+onlyIf(!s.opts.Verbose, "; -v lists what is not Juju's")+".")
	}
	largest := &holder{}
	for _, key := range slices.Sorted(maps.Keys(holders)) {
		if holders[key].amount > largest.amount {
			largest = holders[key]
		}
	}
	equals := list.Filter(slices.Collect(maps.Values(holders)), func(h *holder) bool { return h.amount == largest.amount })
	who, where := "model "+largest.models[0].label, ""
	if largest.owner != "" {
		who, where = largest.owner, ", in "+modelNames(largest.models)
	}
	// What could not be listed may be a model's too.
	if rest > largest.amount && !s.incomplete() {
		return "The largest part, " + f.amount(rest) + ", is not Juju's" + onlyIf(!s.opts.Verbose, ": -v lists it") +
			". Next, " + who + " holds " + f.amount(largest.amount) + where + "."
	}
	return "Of that, " + who + " holds the most: " + f.amount(largest.amount) + where +
		onlyIf(len(equals) > 1, ", level with "+count(len(equals)-1, "other")) + "."
}

func modelNames(models []*model) string {
	if len(models) == 1 {
		return "model " + models[0].label
	}
	return count(len(models), "model")
}

// includeWords take what has such evidence, and is kept for want of them.
var includeWords = map[plan.Evidence]string{
	plan.EvidenceAddress: "addresses", plan.EvidenceSnapshot: "snapshots",
	plan.EvidenceLoadBalancer: "load-balancers", plan.EvidenceWorkloadVolume: "workload-volumes",
}

// needsADecision reports whether a model is not alive, and stays until a person acts.
func needsADecision(m *model) bool {
	return m.Action == plan.Keep && m.State != plan.StateAlive && m.Reason != plan.ReasonYoung && m.Next != ""
}

// waysToFree puts the surest first.
func (s *screen) waysToFree() string {
	f := s.fullest
	var young, undecided, expiring int
	var toDecide []*model
	optional := map[string]int{}
	for _, m := range s.models {
		amount := f.shareOf(m.items[kept])
		switch {
		case amount == 0:
		case needsADecision(m):
			undecided += amount
			toDecide = append(toDecide, m)
		case m.Reason == plan.ReasonYoung:
			young += amount
		case m.Action != plan.Delete && (!m.Expires.IsZero() || isMarked(m)):
			expiring += amount
		default:
			for _, item := range m.items[kept] {
				if word := includeWords[item.Evidence]; word != "" && item.Reason == plan.ReasonNotIncluded {
					optional[word] += f.share(item)
				}
			}
		}
	}
	var ways []string
	way := func(what string, amount int) {
		if amount > 0 {
			ways = append(ways, what+" "+f.amount(amount)+onlyIf(len(ways) > 0, " more")+".")
		}
	}
	way("A sweep would free", f.shareOf(s.items[going]))
	for _, word := range slices.Sorted(maps.Keys(optional)) {
		way("With --include "+word+", a sweep could free", optional[word])
	}
	way("With a lower --older-than, a sweep could free", young)
	way("Your decision on "+modelNames(toDecide)+" could free", undecided)
	way("TTLs that run out will free", expiring)
	if len(ways) == 0 {
		return onlyIf(!s.incomplete(), "A sweep would free none of it: ask its owners, or give models a TTL.")
	}
	return join(" ", ways...)
}
