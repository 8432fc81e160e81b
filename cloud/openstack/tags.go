package openstack

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// setMetadata merges: a POST leaves the other keys, where a PUT would drop them.
func (p *provider) setMetadata(ctx context.Context, r cloud.Resource, tags map[string]string) error {
	return p.change(ctx, r, request{
		method: http.MethodPost, path: "/metadata",
		body: map[string]map[string]string{"metadata": tags},
		read: member("metadata", new(map[string]string)),
	})
}

// retag carries out PutTags or RemoveTags, key by key, so that it can lose no
// tag that somebody else is writing.
func (p *provider) retag(ctx context.Context, r cloud.Resource, change cloud.Change) error {
	switch {
	case r.Kind != cloud.Instance && r.Kind != cloud.Volume && r.Kind != cloud.SecurityGroup:
		return fmt.Errorf("OpenStack has no %s for %s", change.Op, r.Ref())
	case r.Kind != cloud.SecurityGroup && change.Op == cloud.PutTags:
		return p.setMetadata(ctx, r, change.Tags)
	}
	for key, value := range change.Tags {
		var err error
		switch {
		case r.Kind != cloud.SecurityGroup:
			err = p.removeTag(ctx, r, "metadata", key)
		case change.Op == cloud.PutTags:
			err = p.replaceStringTags(ctx, r, key, key+"="+value)
		default:
			err = p.replaceStringTags(ctx, r, key, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replaceStringTags adds a tag, if one is given, and only then removes the others
// with its key: Neutron's tags are plain strings, so a key can have several.
func (p *provider) replaceStringTags(ctx context.Context, r cloud.Resource, key, tag string) error {
	var present []string
	err := p.change(ctx, r, request{method: http.MethodGet, path: "/tags", read: member("tags", &present)})
	if err == nil && tag != "" && !slices.Contains(present, tag) {
		err = p.change(ctx, r, request{method: http.MethodPut, path: "/tags/" + url.PathEscape(withFormat(tag)), read: notAPage})
	}
	for _, old := range present {
		if oldKey, _, _ := strings.Cut(old, "="); err == nil && oldKey == key && old != tag {
			err = p.removeTag(ctx, r, "tags", withFormat(old))
		}
	}
	return err
}

// withFormat gives Neutron a suffix to strip. It takes a path's last one, as in
// host.com, for the name of a format.
func withFormat(tag string) string {
	if strings.Contains(tag, ".") {
		return tag + ".json"
	}
	return tag
}

func (p *provider) removeTag(ctx context.Context, r cloud.Resource, under, name string) error {
	path, err := pathTo("/"+under, name)
	if err != nil {
		return err
	}
	var read func(io.Reader) error
	if r.Kind == cloud.Volume {
		read = notAPage // Cinder alone answers 200
	}
	err = p.change(ctx, r, request{method: http.MethodDelete, path: path, read: read})
	if cloud.ClassOf(err) == cloud.NotFound {
		return nil
	}
	return err
}
