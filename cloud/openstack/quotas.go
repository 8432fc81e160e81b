package openstack

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// othersLimitsVersion is the first of Cinder's that tells another project's limits.
const othersLimitsVersion = "3.39"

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
	told, errs := cloud.InParallel(maxFanOut, []api{nova, cinder, neutron}, func(a api) ([]cloud.Quota, error) {
		if a == neutron {
			return p.networkQuotas(ctx)
		}
		return p.limitsOf(ctx, a)
	})
	if quotas := slices.Concat(told...); len(quotas) > 0 {
		return quotas, nil
	}
	return nil, cmp.Or(errs...)
}

func (p *provider) limitsOf(ctx context.Context, a api) ([]cloud.Quota, error) {
	var told struct {
		Absolute map[string]int `json:"absolute"`
	}
	req := request{method: http.MethodGet, path: "limits", read: member("limits", &told)}
	switch {
	case p.scope.Account == p.session.token.Project.ID:
	case a == nova:
		req.query = url.Values{"tenant_id": {p.scope.Account}}
	default:
		req.query, req.version = url.Values{"project_id": {p.scope.Account}}, othersLimitsVersion
	}
	if err := p.services[a].call(ctx, req); err != nil {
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

func (p *provider) networkQuotas(ctx context.Context) ([]cloud.Quota, error) {
	var told map[string]cloud.Quota
	path := "quotas/" + url.PathEscape(p.scope.Account) + "/details"
	err := p.services[neutron].call(ctx, request{method: http.MethodGet, path: path, read: member("quota", &told)})
	var quotas []cloud.Quota
	for _, names := range [][2]string{{"security_group", "security_groups"}, {"floatingip", "floating_ips"}, {"port", "ports"}} {
		if quota, ok := told[names[0]]; ok {
			quota.Name = names[1]
			quotas = append(quotas, quota)
		}
	}
	return quotas, err
}
