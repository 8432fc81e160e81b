package lxd

import (
	"cmp"
	"context"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// backupExtensions name what a server must have to keep backups of a kind.
var backupExtensions = map[cloud.Kind]string{cloud.Instance: "container_backup", cloud.Volume: "custom_volume_backup"}

// countBackups tells how many the server keeps of a resource. They die with it, as its snapshots do.
func (p *provider) countBackups(ctx context.Context, ref cloud.Ref) (int, error) {
	if !slices.Contains(p.info.Extensions, backupExtensions[ref.Kind]) {
		return 0, nil
	}
	backups, err := get[[]string](ctx, p.client, p.addressOf(ref, "backups"))
	return len(backups), err
}

// addBackups counts them with each resource's snapshots. No listing tells of them.
func (p *provider) addBackups(ctx context.Context, resources []cloud.Resource) error {
	counts, errs := cloud.InParallel(readsAtOnce, resources, func(r cloud.Resource) (int, error) {
		count, err := p.countBackups(ctx, r.Ref())
		if isGone(err) {
			return 0, nil
		}
		return count, err
	})
	for i, count := range counts {
		resources[i].Snapshots += count
	}
	return cmp.Or(errs...)
}
