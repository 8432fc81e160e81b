package openstack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// collection says where one kind of resource lives, and how to read it.
type collection struct {
	kind cloud.Kind
	api  api
	path string
	// plural is the key of a listing, and singular that of a resource read by id.
	plural, singular string
	// fields are those to ask Neutron for, besides the common ones.
	fields []string
	// missing is the type of Neutron's 404 for this kind.
	missing string
	// decode reads a JSON array of them.
	decode func([]byte) ([]item, error)
}

var collections = map[cloud.Kind]*collection{
	cloud.Instance:      servers,
	cloud.Volume:        volumes,
	cloud.Snapshot:      snapshots,
	cloud.Port:          ports,
	cloud.SecurityGroup: groups,
	cloud.Address:       addresses,
	cloud.Trunk:         trunks,
	cloud.LoadBalancer:  balancers,
}

func collectionOf(kind cloud.Kind) (*collection, error) {
	if c, ok := collections[kind]; ok {
		return c, nil
	}
	return nil, fmt.Errorf("OpenStack has no resources of kind %q", kind)
}

// item is a resource as the cloud tells it, before its project is checked.
type item struct {
	cloud.Resource
	project string
	// deleted is the record of something that is gone.
	deleted bool
	// stub stands in for a server whose cell is down.
	stub bool
	// hasVolumes shows that the cloud has a Cinder, whatever the catalog says.
	hasVolumes bool
	// listeners and places serve to read a balancer's Contents.
	listeners []string
	places    []place
}

// reply is a service's JSON for one resource.
type reply interface{ item() item }

func decodeAs[R reply](array []byte) ([]item, error) {
	var replies []R
	if err := json.Unmarshal(array, &replies); err != nil {
		return nil, err
	}
	items := make([]item, len(replies))
	for i, r := range replies {
		if items[i] = r.item(); items[i].ID == "" {
			return nil, errors.New("a resource has no id")
		}
	}
	return items, nil
}

// pathTo refuses an id that would name the collection, or something above it.
func pathTo(collection, id string) (string, error) {
	if strings.Trim(id, ".") == "" {
		return "", fmt.Errorf("%q is not an id", id)
	}
	return collection + "/" + url.PathEscape(id), nil
}

// get reads one resource. Only the service's own 404 makes it deleted.
func (p *provider) get(ctx context.Context, c *collection, id string) (item, error) {
	path, err := pathTo(c.path, id)
	if err != nil {
		return item{}, err
	}
	var it item
	err = p.services[c.api].call(ctx, request{method: http.MethodGet, path: path, read: func(body io.Reader) error {
		members, err := readObject(body, c.singular)
		if err != nil {
			return err
		}
		one, err := c.decode(fmt.Appendf(nil, "[%s]", members[c.singular]))
		if err != nil {
			return err
		}
		if it = one[0]; !strings.EqualFold(it.ID, id) {
			return errors.New("it tells of another resource")
		}
		return nil
	}})
	switch {
	case cloud.ClassOf(err) == cloud.NotFound:
		return item{Resource: cloud.Resource{Kind: c.kind, ID: id}, deleted: true}, nil
	case err == nil && it.stub:
		return item{}, cellDown(id)
	}
	return it, err
}

// getAll reads resources one by one, and stops at the first failure.
func (p *provider) getAll(ctx context.Context, c *collection, ids []string) ([]item, error) {
	items := make([]item, len(ids))
	err := inParallel(ctx, len(ids), func(ctx context.Context, i int) (err error) {
		items[i], err = p.get(ctx, c, ids[i])
		return err
	})
	return items, err
}

// owns checks an item's project. Nova and Cinder may not tell it, but then they
// have scoped the request themselves. Neutron does not, and has ports that
// belong to no project.
func (p *provider) owns(c *collection, it item) bool {
	return it.project == p.scope.Account || it.project == "" && c.api != neutron
}

func link(t cloud.LinkType, kind cloud.Kind, id string) cloud.Link {
	return cloud.Link{Type: t, To: cloud.Ref{Kind: kind, ID: id}}
}
