package openstack

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// actions holds the body of each change that is a POST to a resource's /action.
var actions = map[cloud.Kind]map[cloud.Op]string{
	cloud.Instance: {
		cloud.Unlock:      `{"unlock":null}`,
		cloud.ForceDelete: `{"forceDelete":null}`,
		cloud.ResetState:  `{"os-resetState":{"state":"error"}}`,
	},
	cloud.Volume: {
		cloud.ForceDelete: `{"os-force_delete":{}}`,
		cloud.ResetState:  `{"os-reset_status":{"status":"available","attach_status":"detached"}}`,
	},
	cloud.Snapshot: {
		cloud.ForceDelete: `{"os-force_delete":{}}`,
	},
}

func (p *provider) BatchSize(cloud.Kind) int { return 1 }

func (p *provider) Delete(ctx context.Context, batch []cloud.Deletion) []error {
	errs := make([]error, len(batch))
	for i, deletion := range batch {
		errs[i] = p.delete(ctx, deletion.Resource)
	}
	return errs
}

func (p *provider) delete(ctx context.Context, r cloud.Resource) error {
	req := request{method: http.MethodDelete}
	if r.Kind == cloud.LoadBalancer {
		req.query = url.Values{"cascade": {"true"}} // its listeners, pools and members
	}
	err := p.change(ctx, r, req)
	if (r.Kind == cloud.Volume || r.Kind == cloud.Snapshot) && statusOf(err) == http.StatusBadRequest {
		return withClass(cloud.InUse, err) // Cinder's one answer to every obstacle
	}
	return err
}

func (p *provider) Apply(ctx context.Context, r cloud.Resource, change cloud.Change) error {
	if change.Op == cloud.PutTags || change.Op == cloud.RemoveTags {
		return p.retag(ctx, r, change)
	}
	if r.Kind == cloud.Volume {
		switch change.Op {
		case cloud.SetTags:
			return p.setMetadata(ctx, r, change.Tags)
		case cloud.ClearAttachment:
			return p.clearAttachment(ctx, r, change.Arg)
		case cloud.ResetState, cloud.ForceDelete:
			if _, err := p.staleAttachments(ctx, r, ""); err != nil {
				return err
			}
		default: // the table of actions has the rest, or refuses them
		}
	}
	if r.Kind == cloud.Instance && change.Op == cloud.RepeatDelete {
		return p.delete(ctx, r)
	}
	if r.Kind == cloud.LoadBalancer && change.Op == cloud.ResetState {
		return cloud.Errorf(cloud.Forbidden, "Octavia has no call for that; the cloud's operator must set it to ERROR in Octavia's database")
	}
	body, ok := actions[r.Kind][change.Op]
	if !ok {
		return fmt.Errorf("OpenStack has no %s for %s", change.Op, r.Ref())
	}
	return p.change(ctx, r, request{method: http.MethodPost, path: "/action", body: json.RawMessage(body)})
}

// change sends a request whose path is below that of the resource.
func (p *provider) change(ctx context.Context, r cloud.Resource, req request) error {
	c, err := collectionOf(r.Kind)
	if err != nil {
		return err
	}
	if err := checkUnmanaged(r); err != nil {
		return err
	}
	path, err := pathTo(c.path, r.ID)
	if err != nil {
		return err
	}
	req.path = path + req.path
	err = p.services[c.api].call(ctx, req)
	if c == servers && isLockConflict(err) {
		return withClass(cloud.Protected, err)
	}
	// Neutron also answers 404 when something else vanishes during a delete.
	anotherVanished := cloud.ClassOf(err) == cloud.NotFound && !isOneOf(cloud.CodeOf(err), c.missing, "TagNotFound")
	if c.api == neutron && anotherVanished {
		return withClass(cloud.Transient, err)
	}
	return err
}

// checkUnmanaged is the last guard: Neutron would delete most managed ports.
func checkUnmanaged(r cloud.Resource) error {
	if r.Manager != "" {
		return fmt.Errorf("%s is never changed: it belongs to %s", r.Ref(), r.Manager)
	}
	return nil
}

// remedy takes the arguments of the openstack client's command for the same.
func remedy(op cloud.Op, after time.Duration, command ...string) cloud.Remedy {
	return cloud.Remedy{Change: cloud.Change{Op: op}, After: after, Command: "openstack " + cloud.Command(command...)}
}

func essential(r cloud.Remedy) cloud.Remedy {
	r.Essential = true
	return r
}
