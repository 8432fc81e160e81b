package lxd

import (
	"cmp"
	"context"

	"github.com/juju-reaper/reaper/cloud"
)

// defaultProfile is every project's, and is not listed, so that nothing can choose it.
const defaultProfile = "default"

type profile struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Config      config   `json:"config"`
	UsedBy      []string `json:"used_by"`
}

func (p *provider) profileResource(from profile) cloud.Resource {
	r := cloud.Resource{Kind: cloud.Profile, ID: from.Name, Name: from.Name, Description: from.Description, State: cloud.Ready, Lock: cloud.Unlocked,
		Tags: from.Config.tags(), Labels: from.Config.labels()}
	p.noteUsers(&r, from.UsedBy)
	return r
}

func (p *provider) listProfiles(ctx context.Context) (resources []cloud.Resource, err error) {
	profiles, err := list[profile](ctx, p.client, p.at("profiles").recursive())
	for _, from := range profiles {
		if from.Name != defaultProfile {
			resources = append(resources, p.profileResource(from))
		}
	}
	return resources, err
}

func (p *provider) readProfile(ctx context.Context, ref cloud.Ref) (cloud.Resource, error) {
	from, err := get[profile](ctx, p.client, p.addressOf(ref))
	if err != nil || from.Name == "" {
		return cloud.Resource{}, cmp.Or[error](err, cloud.Errorf(cloud.Transient, "%s: a damaged reply", ref))
	}
	return p.profileResource(from), nil
}
