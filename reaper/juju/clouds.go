package juju

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// Cloud is one on which a controller's models can live, as the controller defines it.
type Cloud struct {
	Name string
	// Definition has no Attributes.
	Definition Credential
}

// Clouds returns those that the account may use, by name.
func (c *Controller) Clouds(ctx context.Context) ([]Cloud, error) {
	clouds, err := c.source.clouds(ctx)
	if err != nil {
		return nil, fmt.Errorf("controller %s does not tell which clouds it has: %w", c.name, err)
	}
	slices.SortFunc(clouds, func(a, b Cloud) int { return cmp.Compare(a.Name, b.Name) })
	return clouds, nil
}

// OwnCredential returns the name of a model's cloud credential, if that is the user's.
func OwnCredential(model plan.RecordedModel, user string) string {
	// The API escapes an underscore within the three parts, and the juju command does not.
	whole, err := url.PathUnescape(model.Credential)
	if name, own := strings.CutPrefix(whole, model.Cloud+"_"+user+"_"); own && err == nil {
		return name
	}
	return ""
}

func (a *api) clouds(ctx context.Context) (clouds []Cloud, err error) {
	var reply wire.Clouds
	err = a.withController(ctx, func(s *session) (err error) {
		reply, err = call[wire.Clouds](ctx, s, "Cloud", "Clouds", noParams{})
		return err
	})
	for tag, told := range reply.Clouds {
		definition := Credential{Type: told.Type, Endpoint: told.Endpoint, CACerts: told.CACerts, Insecure: told.Insecure}
		for _, region := range told.Regions {
			definition.addRegion(region.Name, region.Endpoint)
		}
		clouds = append(clouds, Cloud{Name: strings.TrimPrefix(tag, "cloud-"), Definition: definition})
	}
	return clouds, err
}

// printedTypes are those that the juju command shows under another name.
var printedTypes = map[string]string{"k8s": "kubernetes"}

func (c *cli) clouds(ctx context.Context) (clouds []Cloud, err error) {
	printed, err := query[map[string]struct {
		Type     string                      `json:"type"`
		Endpoint string                      `json:"endpoint"`
		Regions  map[string]wire.CloudRegion `json:"regions"`
		CACerts  []string                    `json:"ca-credentials"`
		Insecure bool                        `json:"skip-tls-verify"`
	}](ctx, c, "clouds", "--controller", c.name)
	for name, told := range printed {
		definition := Credential{Type: cmp.Or(printedTypes[told.Type], told.Type), Endpoint: told.Endpoint, CACerts: told.CACerts, Insecure: told.Insecure}
		for _, region := range slices.Sorted(maps.Keys(told.Regions)) {
			definition.addRegion(region, told.Regions[region].Endpoint)
		}
		clouds = append(clouds, Cloud{Name: name, Definition: definition})
	}
	return clouds, err
}

func (c *Credential) addRegion(name, endpoint string) {
	c.Regions = append(c.Regions, Region{Name: name, Endpoint: cmp.Or(endpoint, c.Endpoint)})
	c.DefaultRegion = c.Regions[0].Name
}
