package sim

import (
	"cmp"

	"github.com/juju-reaper/reaper/cloud"
)

var defaultQuotas = map[string]int{
	"instances": 100, "vcpus": 200, "ram_mib": 512 << 10, "volumes": 200, "disk_gib": 10000, "security_groups": 100,
	"floating_ips": 50, "ports": 500,
}

// quota returns a limit by its name in cloud.Quota.
func (c *Cloud) quota(name string) int {
	if limit, ok := c.opts.Quotas[name]; ok {
		return limit
	}
	return defaultQuotas[name]
}

// usage counts and sums a project's resources of a kind, by default the account's.
func (r *Region) usage(kind cloud.Kind, project string) (count int, total cloud.Size) {
	for _, it := range r.byKind[kind] {
		if !it.gone() && it.owner == cmp.Or(project, r.cloud.account) {
			count++
			total.VCPUs += it.Size.VCPUs
			total.RAMMiB += it.Size.RAMMiB
			total.DiskGiB += it.Size.DiskGiB
		}
	}
	return count, total
}
