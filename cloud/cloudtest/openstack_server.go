package cloudtest

import (
	"errors"
	"net/http"

	"github.com/juju-reaper/reaper/cloud"
)

// Bind attaches an existing port to a server, as a trunk's parent must be.
func (l *Lab) Bind(port, server cloud.Ref) {
	l.t.Helper()
	l.Send(http.MethodPost, server, "/os-interface", labJSON(`{"interfaceAttachment":{"port_id":%s}}`, port.ID))
}

// ToldToDie reports whether Nova has accepted a server's delete.
func (l *Lab) ToldToDie(serverID string) bool {
	item, err := l.member.get(cloud.Ref{Kind: cloud.Instance, ID: serverID})
	return errors.Is(err, errLabAbsent) || item.Task == "deleting" || item.Status == "DELETED"
}

// SetLock locks or unlocks a server. The lock is the administrator's, which a
// member's delete does not pass.
func (l *Lab) SetLock(server cloud.Ref, locked bool) {
	l.t.Helper()
	action := `{"unlock":null}`
	if locked {
		action = `{"lock":null}`
	}
	l.admin.act(server, action)
}
