package lxd

import (
	"context"
	"sync"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	// readsAtOnce bounds the reads that one call of a method has in flight.
	readsAtOnce = 8
	// A stop is mostly a wait, and the rest is work for LXD's database.
	stopsAtOnce, deletesAtOnce = 32, 8
)

var kinds = []cloud.Kind{cloud.Instance, cloud.Volume, cloud.Profile}

type provider struct {
	*server
	project project
	// members maps a volume's id to the cluster member that has it, which each request must name.
	members sync.Map
	// addresses maps an instance's identity to those that it had when it was last listed.
	addresses sync.Map
}

func (p *provider) Scope() cloud.Scope {
	environment := p.info.Environment
	return cloud.Scope{Cloud: "lxd", Account: environment.Fingerprint[:fingerprintDigits], AccountName: environment.Name, Region: p.project.Name}
}

func (p *provider) at(path ...string) address { return at(path...).with("project", p.project.Name) }

// addressOf returns where a resource is read and changed.
func (p *provider) addressOf(ref cloud.Ref, below ...string) address {
	if ref.Kind == cloud.Volume {
		return p.volumeAddress(ref.ID, below...)
	}
	return p.at(append([]string{string(ref.Kind) + "s", ref.ID}, below...)...)
}

func (p *provider) BatchSize(cloud.Kind) int { return 1 }

func (p *provider) DeletesAtOnce(kind cloud.Kind) int {
	if kind == cloud.Instance {
		return stopsAtOnce
	}
	return deletesAtOnce
}

func (p *provider) ReadLocks(ctx context.Context, ids []string, _ bool) (map[string]cloud.Lock, error) {
	found, err := p.Observe(ctx, cloud.Instance, ids)
	locks := map[string]cloud.Lock{}
	for id, r := range found {
		locks[id] = r.Lock
	}
	return locks, err
}

func (p *provider) Quotas(ctx context.Context) (quotas []cloud.Quota, err error) {
	state, err := get[struct {
		Resources map[string]struct{ Limit, Usage int64 } `json:"resources"`
	}](ctx, p.client, at("projects", p.project.Name, "state"))
	for _, limit := range []struct {
		theirs, ours string
		shift        int
	}{{"cpu", "vcpus", 0}, {"memory", "ram_mib", 20}, {"instances", "instances", 0}, {"disk", "disk_gib", 30}} {
		if r, told := state.Resources[limit.theirs]; told && r.Limit >= 0 {
			quotas = append(quotas, cloud.Quota{Name: limit.ours, Used: int(r.Usage >> limit.shift), Limit: int(r.Limit >> limit.shift)})
		}
	}
	return quotas, err
}

func (p *provider) Diagnose(ctx context.Context) cloud.Diagnosis {
	_, err := get[project](ctx, p.client, at("projects", p.project.Name))
	diagnosis := cloud.Diagnosis{Source: p.product() + " " + p.info.Environment.Version + " by " + p.source, Clock: p.now()}
	for _, kind := range kinds {
		permission := cloud.Permission{Kind: kind, Detail: "only a delete would tell what a fine-grained identity may do"}
		if err == nil && (!p.restricted() || !p.hasFineGrainedAccess()) {
			permission.Known, permission.Allowed, permission.Detail = true, true, "a trusted client may do anything in its projects"
		}
		diagnosis.Permissions = append(diagnosis.Permissions, permission)
	}
	return diagnosis
}
