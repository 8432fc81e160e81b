package juju

import (
	"context"
	"net/url"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// addClusterHosts finds where the models' clusters answer. An account may be shown a model and not its cloud,
// and an endpoint may be a balancer's name. So this can show that a model hosts a cluster, and never that none does.
func (c *Controller) addClusterHosts(ctx context.Context, models []plan.RecordedModel) {
	asked := false
	for i, model := range models {
		if !rules.TraitsOf(model.Provider).Pods {
			continue
		}
		if _, known := c.hosts.Load(model.Cloud); !known && !asked {
			asked = true
			clouds, _ := c.source.clouds(ctx)
			for _, told := range clouds {
				c.hosts.Store(told.Name, hostOf(told.Definition.Endpoint))
			}
		}
		if host, known := c.hosts.Load(model.Cloud); known {
			models[i].ClusterHost, _ = host.(string)
		}
	}
}

func hostOf(endpoint string) string {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	return address.Hostname()
}
