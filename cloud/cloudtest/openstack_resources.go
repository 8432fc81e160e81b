package cloudtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/juju-reaper/reaper/cloud"
)

// labKinds says where each kind lives, and its key in a reply.
var labKinds = map[cloud.Kind]struct{ service, path, key string }{
	cloud.Instance:      {"compute", "servers", "server"},
	cloud.Volume:        {"volumev3", "volumes", "volume"},
	cloud.Snapshot:      {"volumev3", "snapshots", "snapshot"},
	cloud.Port:          {"network", "ports", "port"},
	cloud.SecurityGroup: {"network", "security-groups", "security_group"},
	cloud.Address:       {"network", "floatingips", "floatingip"},
	cloud.Trunk:         {"network", "trunks", "trunk"},
	cloud.LoadBalancer:  {"load-balancer", "v2/lbaas/loadbalancers", "loadbalancer"},
}

// send makes a request below a resource's own path.
func (u *labUser) send(method string, ref cloud.Ref, below, body string) error {
	kind := labKinds[ref.Kind]
	_, err := u.do(method, kind.service, kind.path+"/"+ref.ID+below, body)
	return err
}

// Send changes a resource as its owner would: below is the path under its own, and body is JSON.
func (l *Lab) Send(method string, ref cloud.Ref, below, body string) {
	l.t.Helper()
	l.check(method+" "+ref.String()+below, l.member.send(method, ref, below, body))
}

func (u *labUser) act(ref cloud.Ref, body string) {
	u.lab.check("acting on "+ref.String(), u.send(http.MethodPost, ref, "/action", body))
}

func (u *labUser) get(ref cloud.Ref) (labItem, error) {
	kind := labKinds[ref.Kind]
	return u.item(http.MethodGet, kind.service, kind.path+"/"+ref.ID, kind.key, "")
}

func (l *Lab) itemsOf(of cloud.Kind) (items []labItem) {
	kind := labKinds[of]
	path := kind.path + "/detail?"
	if l.member.roots[kind.service] == "" {
		return nil
	}
	if kind.service == "network" || of == cloud.LoadBalancer {
		path = kind.path + "?project_id=" + l.Account()
	}
	// A page's marker may be deleted meanwhile.
	err := labWait(func() (err error) {
		items, err = l.member.list(kind.service, path, kind.key+"s")
		return err
	})
	l.check("listing "+kind.path, err)
	return items
}

// Resources is Stage.Resources. A fresh project has a default group and a
// router's port, which has its owner as Manager.
func (l *Lab) Resources() []cloud.Resource {
	l.t.Helper()
	var all []cloud.Resource
	for _, kind := range cloud.MachineKinds() {
		for _, item := range l.itemsOf(kind) {
			if item.Status == "DELETED" && len(item.Metadata) == 0 {
				continue // Nova lists a server for a moment after it has let go of everything
			}
			r := cloud.Resource{Kind: kind, ID: item.ID, Name: cmp.Or(item.Name, item.IP), Status: cmp.Or(item.Provisioning, item.Status), Tags: item.Metadata}
			for _, tag := range item.Tags {
				if r.Tags == nil {
					r.Tags = map[string]string{}
				}
				key, value, _ := strings.Cut(tag, "=")
				r.Tags[key] = value
			}
			if item.isNeutrons() {
				r.Manager = item.Owner
			}
			all = append(all, r)
		}
	}
	return all
}

func (i labItem) isNeutrons() bool {
	return strings.HasPrefix(i.Owner, "network:") || i.Owner == "Octavia"
}

// Remove is Stage.Remove. It acts as the administrator, so it passes locks, and
// it ignores what is absent.
func (l *Lab) Remove(ref cloud.Ref) {
	l.t.Helper()
	// It asks until the delete is accepted, since whatever holds the resource may itself be on its way out.
	accepted := false
	err := labWait(func() error {
		if !accepted {
			err := l.admin.send(http.MethodDelete, ref, map[cloud.Kind]string{cloud.LoadBalancer: "?cascade=true"}[ref.Kind], "")
			if err != nil && !errors.Is(err, errLabAbsent) {
				return err
			}
			accepted = true
		}
		item, err := l.admin.get(ref)
		if errors.Is(err, errLabAbsent) {
			return nil
		}
		return cmp.Or(err, fmt.Errorf("it is still %s", item.Status))
	})
	l.check("removing "+ref.String(), err)
}

// empty leaves only the project's networking and its default group.
func (l *Lab) empty() {
	order := []cloud.Kind{cloud.Address, cloud.LoadBalancer, cloud.Snapshot, cloud.Instance, cloud.Trunk, cloud.Port, cloud.Volume, cloud.SecurityGroup}
	for _, kind := range order {
		var wg sync.WaitGroup
		for _, item := range l.itemsOf(kind) {
			if item.isNeutrons() || kind == cloud.SecurityGroup && item.Name == "default" {
				continue
			}
			wg.Go(func() {
				ref := cloud.Ref{Kind: kind, ID: item.ID}
				if labKinds[kind].service == "volumev3" && item.Status != "available" && item.Status != "deleting" {
					l.unstick(ref)
				}
				l.Remove(ref)
			})
		}
		wg.Wait()
	}
}

func (l *Lab) unstick(ref cloud.Ref) {
	body := `{"os-reset_status":{"status":"available"}}`
	if ref.Kind == cloud.Volume {
		body = `{"os-reset_status":{"status":"available","attach_status":"detached"}}`
	}
	if err := l.admin.send(http.MethodPost, ref, "/action", body); !errors.Is(err, errLabAbsent) {
		l.check("resetting "+ref.String(), err)
	}
}
