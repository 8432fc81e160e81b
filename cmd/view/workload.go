package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// workloadSection names the flag that takes what the models' workloads made.
func (s *screen) workloadSection() section {
	sec := section{title: "Made by the workload, and taken only on request", tone: caution}
	for _, m := range s.models {
		ending := m.Action == plan.Delete || len(m.items[left]) > 0
		if len(m.Workload.Include) == 0 || s.vetoed || !ending && s.doc.Purpose == plan.Sweep {
			continue
		}
		words := strings.Join(m.Workload.Include, ",")
		g := group{title: join(": ", s.subject(m, ""), count(m.Workload.Resources, "resource")+", with --include "+words)}
		if s.doc.Run != nil && ending {
			command := []string{"kill", m.UUID}
			if m.Target != "" {
				command = append(command, "--target", m.Target)
			}
			g.command = "reaper " + cloud.Command(append(command, "--include", words, "--wait")...)
		}
		sec.groups = append(sec.groups, g)
	}
	return sec
}

// unplacedSection shows the clusters that no known model explains.
func (s *screen) unplacedSection() section {
	sec := section{title: "Clusters of no known model", tone: caution}
	for _, scope := range s.doc.Scopes {
		for _, cluster := range slices.Sorted(maps.Keys(scope.Clusters)) {
			where := onlyIf(len(s.doc.Scopes) > 1, join("/", scope.Target, scope.Region))
			sec.groups = append(sec.groups, group{title: join(": ", where, cluster, count(scope.Clusters[cluster], "resource"))})
		}
	}
	return sec
}
