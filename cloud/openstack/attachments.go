package openstack

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	attachmentsVersion = "3.27"
	maxAttachmentPages = 100
)

type attachment struct {
	ID     string `json:"id"`
	Volume string `json:"volume_id"`
	Server string `json:"instance"`
}

// isMidAttachment tells that a volume may have attachments that it does not show.
func isMidAttachment(status string) bool {
	return isOneOf(status, "reserved", "attaching", "detaching")
}

// addAttachment links a volume to a server, and offers to clear the link.
func addAttachment(r *cloud.Resource, a attachment) {
	if a.Server == "" {
		r.Manager = "a host or service that attached it without a server"
		return
	}
	attached := link(cloud.AttachedTo, cloud.Instance, a.Server)
	attached.ID = a.ID
	if slices.Contains(r.Links, attached) {
		return
	}
	r.Links = append(r.Links, attached)
	// Work in progress, such as a backup, is left to finish.
	if a.ID == "" || r.State == cloud.Busy && len(r.Remedies) == 0 {
		return
	}
	detach := essential(remedy(cloud.ClearAttachment, clearAfter,
		"--os-volume-api-version", attachmentsVersion, "volume", "attachment", "delete", a.ID))
	detach.Change.Arg = a.ID
	gentler := 0
	for gentler < len(r.Remedies) && r.Remedies[gentler].Change.Op == cloud.ClearAttachment {
		gentler++
	}
	r.Remedies = slices.Insert(r.Remedies, gentler, detach)
}

// completeAttachments adds those that Cinder leaves off a volume until they are made.
func (p *provider) completeAttachments(ctx context.Context, found []cloud.Resource) error {
	var partial []*cloud.Resource
	for i := range found {
		if isMidAttachment(found[i].Status) {
			partial = append(partial, &found[i])
		}
	}
	return inParallel(ctx, len(partial), func(ctx context.Context, i int) error {
		return p.addAllAttachments(ctx, partial[i])
	})
}

func (p *provider) addAllAttachments(ctx context.Context, r *cloud.Resource) error {
	all, err := p.attachmentsOf(ctx, r.ID)
	for _, a := range all {
		addAttachment(r, a)
	}
	return err
}

// attachmentsOf pages until nothing new comes, since this listing has no links.
func (p *provider) attachmentsOf(ctx context.Context, volumeID string) ([]attachment, error) {
	var all []attachment
	seen := map[string]bool{}
	query := p.inAnyProject(url.Values{"volume_id": {volumeID}})
	for range maxAttachmentPages {
		var next []attachment
		err := p.services[cinder].call(ctx, request{
			method: http.MethodGet, path: "attachments", query: query, version: attachmentsVersion,
			read: member("attachments", &next),
		})
		if cloud.ClassOf(err) == cloud.NotFound && query.Has("marker") {
			all, seen = nil, map[string]bool{}
			query.Del("marker")
			continue
		}
		if cloud.ClassOf(err) == cloud.NotFound {
			return nil, withClass(cloud.Failed, err)
		}
		if err != nil {
			return nil, err
		}
		known := len(seen)
		for _, a := range next {
			if !seen[a.ID] && a.Volume == volumeID {
				all = append(all, a)
			}
			seen[a.ID] = true
			query.Set("marker", a.ID)
		}
		if len(seen) == known {
			return all, nil
		}
	}
	return nil, listingFailed(volumes, "the attachments of "+volumeID+" never end")
}

// staleAttachments reads a volume afresh, and fails unless Nova confirms that
// the server of the given attachment is gone; or of all, if none is given.
// Cinder may not check this itself.
func (p *provider) staleAttachments(ctx context.Context, r cloud.Resource, only string) ([]cloud.Link, error) {
	found, err := p.Observe(ctx, cloud.Volume, []string{r.ID})
	if err != nil {
		return nil, err
	}
	current, ok := found[r.ID]
	if !ok {
		return nil, cloud.Errorf(cloud.NotFound, "%s is gone", r.Ref())
	}
	// A volume that one server uses may be half attached to another.
	if only == "" && current.Status == "in-use" {
		if err := p.addAllAttachments(ctx, &current); err != nil {
			return nil, err
		}
	}
	if err := checkUnmanaged(current); err != nil {
		return nil, err
	}
	stale := slices.DeleteFunc(current.Links, func(l cloud.Link) bool { return only != "" && l.ID != only })
	for _, attached := range stale {
		holder, err := p.get(ctx, servers, attached.To.ID)
		if err != nil {
			return nil, err
		}
		if !holder.deleted {
			return nil, cloud.Errorf(cloud.InUse, "%s is attached to server %s, which exists", r.Ref(), holder.ID)
		}
	}
	return stale, nil
}

// clearAttachment succeeds for an attachment that is already gone: NotFound
// would say that the volume is.
func (p *provider) clearAttachment(ctx context.Context, r cloud.Resource, id string) error {
	path, err := pathTo("attachments", id)
	if err != nil {
		return err
	}
	stale, err := p.staleAttachments(ctx, r, id)
	if err != nil || len(stale) == 0 {
		return err
	}
	err = p.services[cinder].call(ctx, request{
		method: http.MethodDelete, path: path, version: attachmentsVersion,
		read: member("attachments", new([]attachment)),
	})
	if cloud.ClassOf(err) == cloud.NotFound {
		return nil
	}
	// Cinder asks Nova about the server with a token of its own making, which
	// Keystone never issues for an application credential.
	if statusOf(err) == http.StatusInternalServerError && p.session.byApplicationCredential() {
		return withClass(cloud.Forbidden, fmt.Errorf("it cannot be done with an application credential, so sign in with a password: %w", err))
	}
	return err
}
