package view

import (
	"cmp"
	"fmt"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// header says where reaper looked, whom it asked, and at which model.
func (s *screen) header() [][]string {
	if s.opts.Quiet {
		return nil
	}
	var lines [][]string
	for _, scope := range s.doc.Scopes {
		lines = append(lines, s.scopeFacts(scope))
	}
	for _, c := range s.doc.Controllers {
		lines = append(lines, present("controller "+cmp.Or(c.Name, c.UUID), labelled("Juju", c.Version), standing(c)))
	}
	if len(s.models) == 1 && s.doc.Selected {
		m := s.models[0]
		lines = append(lines, present(join(" ", "model", m.Name), m.UUID, labelled("owner", m.Owner)))
	}
	return lines
}

func regionWord(scope plan.Scope) string {
	if scope.Cloud == "lxd" {
		return "project"
	}
	return "region"
}

func (s *screen) scopeFacts(scope plan.Scope) []string {
	facts := present(labelled("target", scope.Target), scope.Cloud, labelled(regionWord(scope), scope.Region), account(scope))
	if s.doc.Purpose == plan.Status {
		for _, quota := range scope.Quotas {
			if s.showsQuota(scope, quota) {
				facts = append(facts, quotaFact(quota))
			}
		}
	}
	var unread []string
	for _, kind := range scope.Unread {
		unread = append(unread, plural(kindNoun(kind)))
	}
	return append(facts, present(labelled("could not list", series(unread...)))...)
}

func account(scope plan.Scope) string {
	noun := cmp.Or(map[string]string{"openstack": "project", "lxd": "server", "kubernetes": "cluster"}[scope.Cloud], "account")
	return noun + " " + nameAndID(scope.AccountName, scope.Account)
}

// showsQuota leaves out the one that the answer has, and those that are not half full.
func (s *screen) showsQuota(scope plan.Scope, quota cloud.Quota) bool {
	if s.opts.Verbose {
		return quota.Limit >= 0
	}
	answered := s.fullest != nil && s.fullest.scope != nil && s.fullest.scope.Place == scope.Place && s.fullest.Name == quota.Name
	return fullness(quota) >= 0.5 && !answered
}

func quotaFact(q cloud.Quota) string {
	share := fmt.Sprintf("%d/%d", q.Used, q.Limit)
	switch q.Name {
	case "vcpus":
		return "vCPU " + share
	case "ram_mib":
		return fmt.Sprintf("RAM %s/%s GiB", decimal(float64(q.Used)/1024), decimal(float64(q.Limit)/1024))
	case "disk_gib":
		return "disk " + share + " GiB"
	case "security_groups":
		return "groups " + share
	case "floating_ips":
		return "floating IPs " + share
	}
	return q.Name + " " + share
}

func standing(c plan.Controller) string {
	switch {
	case !c.Answered:
		return "could not be asked"
	case !c.Complete:
		return "model list may be partial"
	}
	return "complete model list"
}

// searched names the place, for an answer of "nothing".
func (s *screen) searched() string {
	switch scopes := s.doc.Scopes; len(scopes) {
	case 0:
		return ""
	case 1:
		return " in " + placeOf(scopes[0])
	default:
		if s.opts.Quiet {
			return " in " + count(len(scopes), regionWord(scopes[0]))
		}
		return " in the " + count(len(scopes), regionWord(scopes[0])) + " below"
	}
}

// placeOf names a scope in a sentence.
func placeOf(scope plan.Scope) string {
	scope.Account = cmp.Or(scope.AccountName, scope.Account)
	scope.AccountName = ""
	return join(", ", account(scope), labelled(regionWord(scope), scope.Region))
}

// subject names a model in a list, with the region where there are several.
func (s *screen) subject(m *model, region string) string {
	switch {
	case s.manyTargets:
		return join(" in ", m.label, join("/", m.Target, region))
	case len(s.doc.Scopes) > 1:
		return join(" in ", m.label, region)
	case len(s.models) == 1 && m == s.models[0] && s.doc.Selected:
		return ""
	}
	return m.label
}

// whose names the models that have resources of the given fate.
func (s *screen) whose(preposition string, f fate) string {
	return s.ofModels(preposition, func(m *model) bool { return len(m.items[f]) > 0 })
}

// ofModels names one model, and counts more.
func (s *screen) ofModels(preposition string, concerned func(*model) bool) string {
	var labels []string
	for _, m := range s.models {
		if concerned(m) {
			labels = append(labels, m.label)
		}
	}
	switch len(labels) {
	case 0:
		return ""
	case 1:
		return " " + preposition + " " + labels[0]
	}
	return " " + preposition + " " + count(len(labels), "model")
}
