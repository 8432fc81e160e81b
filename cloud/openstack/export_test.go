package openstack

import (
	"cmp"

	"github.com/juju-reaper/reaper/cloud"
)

// Whereabouts returns the id of p's user, and the roots of its Nova, Cinder and Neutron.
func Whereabouts(of cloud.Provider) (user string, roots [3]string, err error) {
	p := of.(*provider)
	for i, a := range []api{nova, cinder, neutron} {
		roots[i], err = p.services[a].root, cmp.Or(err, p.services[a].unusable)
	}
	return p.session.token.User.ID, roots, err
}
