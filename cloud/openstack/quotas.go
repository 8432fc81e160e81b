package openstack

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/juju-reaper/reaper/cloud"
)

// limitKeys are a quota's name, and its keys in the limits of Nova or Cinder.
type limitKeys struct{ name, used, limit string }

var limits = map[api][]limitKeys{
	nova: {
		{"vcpus", "totalCoresUsed", "maxTotalCores"},
		{"ram_mib", "totalRAMUsed", "maxTotalRAMSize"},
		{"instances", "totalInstancesUsed", "maxTotalInstances"},
	},
	cinder: {
		{"volumes", "totalVolumesUsed", "maxTotalVolumes"},
		{"disk_gib", "totalGigabytesUsed", "maxTotalVolumeGigabytes"},
	},
}

// Quotas fails only when no service tells any.
func (p *provider) Quotas(ctx context.Context) ([]cloud.Quota, error) {
	var told [len(apis)][]cloud.Quota
	var errs [len(apis)]error
	var wg sync.WaitGroup
	for a := range limits {
		wg.Go(func() { told[a], errs[a] = p.limitsOf(ctx, a) })
	}
	told[neutron], errs[neutron] = p.groupQuota(ctx)
	wg.Wait()
	if quotas := slices.Concat(told[:]...); len(quotas) > 0 {
		return quotas, nil
	}
	return nil, cmp.Or(errs[:]...)
}

func (p *provider) limitsOf(ctx context.Context, a api) ([]cloud.Quota, error) {
	var told struct {
		Absolute map[string]int `json:"absolute"`
	}
	err := p.services[a].call(ctx, request{method: http.MethodGet, path: "limits", read: member("limits", &told)})
	if err != nil {
		return nil, err
	}
	var quotas []cloud.Quota
	for _, keys := range limits[a] {
		if limit, ok := told.Absolute[keys.limit]; ok {
			quotas = append(quotas, cloud.Quota{Name: keys.name, Used: told.Absolute[keys.used], Limit: limit})
		}
	}
	return quotas, nil
}

func (p *provider) groupQuota(ctx context.Context) ([]cloud.Quota, error) {
	var told struct {
		Groups *cloud.Quota `json:"security_group"`
	}
	path := "quotas/" + p.scope.Account + "/details"
	err := p.services[neutron].call(ctx, request{method: http.MethodGet, path: path, read: member("quota", &told)})
	if err != nil || told.Groups == nil {
		return nil, err
	}
	told.Groups.Name = "security_groups"
	return []cloud.Quota{*told.Groups}, nil
}
