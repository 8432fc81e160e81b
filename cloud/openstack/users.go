package openstack

import (
	"context"
	"net/http"
	"net/url"

	"github.com/juju-reaper/reaper/cloud"
)

// UserNames knows the credentials' own user from the token. Keystone tells
// of others only to an administrator, or to a reader of their domain.
func (p *provider) UserNames(ctx context.Context, ids []string) map[string]string {
	own := p.session.token.User
	found, _ := cloud.InParallel(maxFanOut, ids, func(id string) (string, error) {
		if id == own.ID {
			return own.Name, nil
		}
		var user struct {
			Name string `json:"name"`
		}
		headers := map[string]string{"X-Auth-Token": p.session.client.Token()}
		err := p.session.keystone.call(ctx, request{method: http.MethodGet, path: "users/" + url.PathEscape(id), headers: headers, read: member("user", &user)})
		return user.Name, err
	})
	names := map[string]string{}
	for i, name := range found {
		if name != "" {
			names[ids[i]] = name
		}
	}
	return names
}
