package jujusim

import (
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// AddCloud gives the controller a cloud, or more regions of one. AddModel does the same
// for a model's own, which outlasts the model. An empty endpoint changes none.
func (c *Controller) AddCloud(name, provider, endpoint string, regions ...string) {
	c.locked(func() {
		known := c.clouds["cloud-"+name]
		known.Type = provider
		if endpoint != "" {
			known.Endpoint = endpoint
		}
		for _, region := range regions {
			if !slices.Contains(known.Regions, wire.CloudRegion{Name: region}) {
				known.Regions = append(known.Regions, wire.CloudRegion{Name: region})
			}
		}
		c.clouds["cloud-"+name] = known
	})
}

func (x *exchange) listClouds(struct{}) (wire.Clouds, *wire.Error) {
	return wire.Clouds{Clouds: x.clouds}, nil
}

func (c *client) printClouds() error {
	type printedCloud struct {
		Type     string              `json:"type"`
		Endpoint string              `json:"endpoint,omitempty"`
		Regions  map[string]struct{} `json:"regions"`
	}
	list, err := ask[wire.Clouds](c, "Cloud", "Clouds", struct{}{})
	printed := map[string]printedCloud{}
	for tag, told := range list.Clouds {
		shown := printedCloud{Type: strings.Replace(told.Type, "kubernetes", "k8s", 1), Endpoint: told.Endpoint, Regions: map[string]struct{}{}}
		for _, region := range told.Regions {
			shown.Regions[region.Name] = struct{}{}
		}
		printed[strings.TrimPrefix(tag, "cloud-")] = shown
	}
	return printJSON(c, printed, err)
}
