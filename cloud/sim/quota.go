package sim

import "github.com/juju-reaper/reaper/cloud"

var defaultQuotas = map[string]int{
	"instances": 100, "vcpus": 200, "ram_mib": 512 << 10, "volumes": 200, "disk_gib": 10000, "security_groups": 100,
}

// quota returns a limit by its name in cloud.Quota.
func (c *Cloud) quota(name string) int {
	if limit, ok := c.opts.Quotas[name]; ok {
		return limit
	}
	return defaultQuotas[name]
}

// usage counts and sums the account's resources of a kind.
func (r *Region) usage(kind cloud.Kind) (count int, total cloud.Size) {
	for _, it := range r.byKind[kind] {
		if !it.gone() && r.owns(it) {
			count++
			total.VCPUs += it.Size.VCPUs
			total.RAMMiB += it.Size.RAMMiB
			total.DiskGiB += it.Size.DiskGiB
		}
	}
	return count, total
}
