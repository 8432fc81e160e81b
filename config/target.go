package config

import (
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

func (m merged) target(name string) (Target, error) {
	t := Target{
		Name:          name,
		Regions:       unique(m.get("region").words),
		Controllers:   unique(m.get("controller").words),
		Records:       unique(m.get("record").words),
		NoJuju:        m.on("no-juju"),
		NotifyURL:     m.text("notify-url"),
		NotifyCommand: m.text("notify-command"),
		Sources:       map[string]string{},
	}
	for _, s := range settings {
		if source := m.get(s.name).source; source != "" {
			t.Sources[s.name] = source
		}
	}
	if slices.ContainsFunc(t.Regions, func(region string) bool { return keyFor(region) == All }) {
		t.Regions = []string{All}
	}
	switch controller, noJuju := m.get("controller").rank, m.get("no-juju").rank; {
	case t.NoJuju && noJuju > controller:
		t.Controllers = nil
	case len(t.Controllers) > 0 && controller > noJuju:
		t.NoJuju = false
	}
	if err := m.signIn(&t); err != nil {
		return Target{}, err
	}
	if err := m.chooseProjects(&t); err != nil {
		return Target{}, err
	}
	var err error
	t.Policy, err = m.policy()
	return t, err
}

// signIn settles the cloud and its credentials: the strongest source that says
// anything about them decides.
func (m merged) signIn(t *Target) error {
	ways := []struct {
		name, cloud string
		field       *string
	}{
		{"os-cloud", OpenStack, &t.OSCloud}, {"profile", EC2, &t.Profile}, {"lxd-remote", LXD, &t.LXDRemote},
		{"kube-context", Kubernetes, &t.KubeContext}, {"juju-credential", "", &t.JujuCredential},
	}
	cloud := m.get("cloud")
	t.Cloud = last(cloud.words)
	chosen, rival := -1, ""
	var strongest value
	for i, way := range ways {
		v := m.get(way.name)
		otherCloud := t.Cloud != "" && way.cloud != "" && way.cloud != t.Cloud
		switch {
		case len(v.words) == 0:
		case otherCloud && v.rank == fromFlag && cloud.rank == fromFlag:
			return fmt.Errorf("%s does not go with --cloud %s: drop one", v.source, t.Cloud)
		case otherCloud && v.rank <= cloud.rank:
		case v.rank == strongest.rank:
			rival = v.source
		case v.rank > strongest.rank:
			chosen, strongest, rival = i, v, ""
		}
	}
	if rival != "" {
		return fmt.Errorf("%s and %s each name credentials: drop one, or choose with --cloud", strongest.source, rival)
	}
	if chosen < 0 {
		return nil
	}
	way := ways[chosen]
	*way.field = last(strongest.words)
	if way.cloud != "" && way.cloud != t.Cloud {
		t.Cloud, t.Sources["cloud"] = way.cloud, strongest.source
	}
	return nil
}

// chooseProjects takes --lxd-project to mean LXD, unless a stronger source names another cloud.
func (m merged) chooseProjects(t *Target) error {
	projects := m.get("lxd-project")
	rank := max(m.get("cloud").rank, m.get("os-cloud").rank, m.get("profile").rank, m.get("kube-context").rank)
	switch t.LXDProjects = unique(projects.words); {
	case len(t.LXDProjects) == 0 || t.Cloud == LXD:
	case t.Cloud == "":
		t.Cloud, t.Sources["cloud"] = LXD, projects.source
	case projects.rank >= rank:
		return fmt.Errorf("%s is for LXD, but %s says %s: drop one, or add --cloud lxd", projects.source, t.Sources["cloud"], t.Cloud)
	}
	return nil
}

func (m merged) policy() (plan.Policy, error) {
	included := m.get("include").words
	if slices.Contains(included, "workload") {
		included = slices.Concat(included, []string{"load-balancers", "workload-volumes", "iam"})
	}
	p := plan.Policy{
		Account: m.text("account"), AccountTyped: m.get("account").rank == fromFlag, Include: plan.IncludeOf(included),
		KeepStorage: m.on("keep-storage"), MissingOK: m.on("missing-ok"),
		OlderThan: m.duration("older-than"), TTL: m.duration("ttl"),
		TTLTags: m.on("ttl-tags"), Grace: m.duration("grace"),
		Match: unique(m.get("match").words), MaxInstances: m.count("max-instances"),
		Unlock: m.on("unlock"), BreakOffers: m.on("break-offers"), KillController: m.on("kill-controller"),
		DeadControllers: unique(m.get("dead-controller").words),
	}
	for _, l := range m.layers {
		p.Protect = unique(append(p.Protect, l["protect"].words...))
	}
	if ttl := m.get("ttl"); len(ttl.patterns) > 0 {
		p.TTLs = ttl.patterns
		p.Match = nil
		if match := m.get("match"); len(match.words) > 0 && match.rank >= ttl.rank {
			return p, fmt.Errorf("%s has its own patterns, so %s has no part in it: drop that, or give one TTL with --ttl", ttl.source, match.source)
		}
		if p.Account == "" {
			return p, fmt.Errorf("%s kills live models, so it needs --account ID", ttl.source)
		}
	}
	if p.TTL > 0 && (p.Account == "" || len(p.Match) == 0) {
		return p, fmt.Errorf("%s kills live models, so it needs both --account ID and --match GLOB", m.get("ttl").source)
	}
	if p.TTLTags && p.Account == "" {
		return p, fmt.Errorf("%s kills live models, so it needs --account ID", m.get("ttl-tags").source)
	}
	// Whoever types --match may believe that it narrows the whole sweep.
	if match := m.get("match"); p.TTL == 0 && (match.rank >= fromVariable || (p.TTLTags && len(p.Match) > 0)) {
		return p, fmt.Errorf("%s only says which models --ttl applies to: add --ttl, or use --protect to narrow a sweep", match.source)
	}
	return p, m.checkAccounts()
}

// checkAccounts lets no flag or variable override a pin. A target's own pin
// does take the place of the top level's.
func (m merged) checkAccounts() error {
	var pins []value
	for _, l := range m.layers {
		if v, given := l["account"]; given && v.rank == fromTarget {
			pins = []value{v}
		} else if given {
			pins = append(pins, v)
		}
	}
	for _, pin := range pins {
		for _, account := range pin.words {
			if first := pins[0].words[0]; account != first {
				return fmt.Errorf("%w: %q from %s, and %q from %s; remove the wrong one",
					ErrAccountConflict, first, pins[0].source, account, pin.source)
			}
		}
	}
	return nil
}
