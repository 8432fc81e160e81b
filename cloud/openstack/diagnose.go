package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// Diagnose goes by the token's roles, since OpenStack has no dry run.
func (p *provider) Diagnose(ctx context.Context) cloud.Diagnosis {
	diagnosis := cloud.Diagnosis{Source: p.session.source, Clock: p.session.began}
	// The clock is read again so that it can be compared with the present.
	probe := request{method: http.MethodGet, path: "limits", read: member("limits", new(struct{}))}
	if header, err := p.services[nova].once(ctx, probe); err == nil {
		diagnosis.Clock = dateOf(header)
	}
	permission := p.session.token.permission()
	for _, kind := range offeredKinds() {
		if !p.services[collections[kind].api].absent() {
			permission.Kind = kind
			diagnosis.Permissions = append(diagnosis.Permissions, permission)
		}
	}
	return diagnosis
}

func (t token) permission() cloud.Permission {
	var roles []string
	for _, role := range t.Roles {
		roles = append(roles, strings.ToLower(role.Name))
	}
	slices.Sort(roles)
	switch {
	case slices.Contains(roles, "admin"):
		return cloud.Permission{Known: true, Allowed: true, Detail: "the admin role may delete, and reset what is stuck, under the default policy"}
	case slices.Contains(roles, "member"), slices.Contains(roles, "_member_"):
		return cloud.Permission{Known: true, Allowed: true, Detail: "the member role may delete under the default policy"}
	}
	// Older default policies let any role delete, even reader.
	return cloud.Permission{Detail: fmt.Sprintf("the cloud's policy decides for the roles %q; grant member to be sure", roles)}
}
