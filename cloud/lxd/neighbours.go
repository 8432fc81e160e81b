package lxd

import (
	"context"

	"github.com/juju-reaper/reaper/cloud"
)

// Neighbours returns every project that the client can see, this one included.
func (p *provider) Neighbours(ctx context.Context) ([]cloud.Provider, error) {
	visible, err := get[[]project](ctx, p.client, at("projects").recursive())
	if err != nil {
		return nil, err
	}
	s := &server{client: p.client, source: p.source, info: p.info, projects: visible}
	providers := make([]cloud.Provider, len(visible))
	for i, project := range visible {
		providers[i] = &provider{server: s, project: project}
	}
	return providers, nil
}
