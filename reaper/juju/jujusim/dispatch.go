package jujusim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// facadeVersions are those of Juju 2.9, 3.x and 4.0.
var facadeVersions = map[string][3]int{
	"Admin": {3, 3, 3}, "Application": {15, 22, 22}, "ApplicationOffers": {4, 5, 6}, "Block": {2, 2, 2}, "Client": {6, 8, 8}, "Cloud": {7, 7, 7},
	"Controller": {11, 12, 14}, "MachineManager": {9, 10, 11}, "ModelConfig": {3, 3, 4}, "ModelManager": {9, 10, 11}, "Storage": {6, 7, 7},
}

var controllerFacades = []string{"ApplicationOffers", "Cloud", "Controller", "ModelManager"}

var errDenied = &wire.Error{Message: "permission denied", Code: wire.CodeUnauthorized}

func notFound(what string) *wire.Error {
	return &wire.Error{Message: what + " not found", Code: wire.CodeNotFound}
}

func (c *Controller) is2() bool { return strings.HasPrefix(c.options.Version, "2.") }
func (c *Controller) is4() bool { return strings.HasPrefix(c.options.Version, "4.") }

// offered returns the version of a facade on this connection, or 0.
func (c *Controller) offered(p *peer, facade string) int {
	switch versions := facadeVersions[facade]; {
	case facade != "Admin" && slices.Contains(controllerFacades, facade) != (p.model == ""):
		return 0
	case c.is2():
		return versions[0]
	case c.is4():
		return versions[2]
	default:
		return versions[1]
	}
}

// exchange is one call in progress.
type exchange struct {
	*Controller
	peer *peer
	// model is the one that the connection is to.
	model *record
	// disturbed are the hooks that the call runs, if their instances are up.
	disturbed []Hook
	// condemned are the models whose pods run hooks, if they are still there.
	condemned []Model
	// changed are the models to advance once those hooks are counted.
	changed []*record
}

type handler func(*exchange, json.RawMessage) (json.RawMessage, *wire.Error)

func handle[P, R any](method func(*exchange, P) (R, *wire.Error)) handler {
	return func(x *exchange, raw json.RawMessage) (json.RawMessage, *wire.Error) {
		var params P
		if err := json.Unmarshal(raw, &params); err != nil && len(raw) > 0 {
			return nil, &wire.Error{Message: err.Error(), Code: "bad request"}
		}
		result, refusal := method(x, params)
		if refusal != nil {
			return nil, refusal
		}
		data, _ := json.Marshal(result) // every message can be
		return data, nil
	}
}

var handlers = map[string]handler{
	"Admin.Login": handle((*exchange).login),
	"Application.DestroyConsumedApplications": handle((*exchange).destroyConsumed),
	"ApplicationOffers.DestroyOffers":         handle((*exchange).destroyOffers),
	"ApplicationOffers.ListApplicationOffers": handle((*exchange).listOffers),
	"Block.List":                              handle((*exchange).listBlocks),
	"Client.FullStatus":                       handle((*exchange).fullStatus),
	"Client.StatusHistory":                    handle((*exchange).history),
	"Cloud.Clouds":                            handle((*exchange).listClouds),
	"Controller.ListBlockedModels":            handle((*exchange).blockedModels),
	"ModelManager.ModelInfo":                  handle((*exchange).modelInfo),
	"ModelManager.ModelStatus":                handle((*exchange).inventories),
	"Controller.AllModels":                    handle((*exchange).allModels),
	"MachineManager.DestroyMachineWithParams": handle((*exchange).destroyMachines),
	"ModelManager.DestroyModels":              handle((*exchange).destroyModels),
	"ModelManager.ListModelSummaries":         handle((*exchange).summaries),
	"ModelConfig.ModelGet":                    handle((*exchange).modelConfig),
	"Storage.ListFilesystems":                 handle((*exchange).listFilesystems),
	"Storage.ListVolumes":                     handle((*exchange).listVolumes),
}

func (c *Controller) dispatch(p *peer, call Call) (response json.RawMessage, refusal *wire.Error) {
	run, known := handlers[call.Facade+"."+call.Method]
	loggingIn := call.Facade == "Admin"
	switch {
	case !known || call.Version != c.offered(p, call.Facade):
		return nil, &wire.Error{Message: "no such method at this version", Code: "not implemented"}
	case !loggingIn && p.user == "":
		return nil, errDenied
	case !loggingIn && c.is2() && !strings.HasPrefix(p.clientVersion, "2."):
		return nil, &wire.Error{Message: "this client's major version is not the controller's", Code: "incompatible client"}
	}
	x := &exchange{Controller: c, peer: p}
	c.locked(func() {
		if x.model = c.find(p.model); x.model == nil && p.model != "" && !loggingIn {
			refusal = c.missing(p.model)
			return
		}
		response, refusal = run(x, call.Params)
	})
	hooks := append(c.stillRunning(x.disturbed), c.runningInPods(x.condemned)...)
	c.locked(func() {
		c.hooks = append(c.hooks, hooks...)
		for _, r := range x.changed {
			c.advance(r)
		}
	})
	return response, refusal
}

// missing is the refusal of a call on a model that is not there.
func (c *Controller) missing(uuid string) *wire.Error {
	if c.is4() && c.destroyed[uuid] {
		return &wire.Error{Message: "database not found"}
	}
	return notFound(fmt.Sprintf("model %q", uuid))
}

func (x *exchange) login(params wire.Login) (session wire.Session, refusal *wire.Error) {
	o, anonymous, user := x.options, params.AuthTag == wire.AnonymousTag, strings.TrimPrefix(params.AuthTag, "user-")
	badLogin := &wire.Error{Message: "invalid entity name or password", Code: wire.CodeUnauthorized}
	moved, migrated := x.migrated[x.peer.model]
	session = wire.Session{ControllerTag: "controller-" + x.uuid, ServerVersion: o.Version}
	switch missing := x.peer.model != "" && x.model == nil; {
	case missing && migrated && (x.grant(user, moved) != "" || anonymous || x.is4()):
		return session, &wire.Error{Message: "the model has migrated", Code: wire.CodeRedirect}
	case missing && migrated:
		return session, badLogin
	case missing:
		return session, &wire.Error{Message: fmt.Sprintf("unknown model: %q", x.peer.model), Code: wire.CodeModelNotFound}
	case anonymous:
		return session, nil
	case user != o.User && !slices.Contains(o.Others, user) || params.Credentials != o.Password:
		return session, badLogin
	case x.model != nil && x.grant(user, x.model.Model) == "" && !x.reachesAll(user):
		return session, errDenied
	}
	x.peer.user, x.peer.clientVersion = user, params.ClientVersion
	session.User = wire.UserInfo{ControllerAccess: "login"}
	if x.superuser(user) {
		session.User.ControllerAccess = "superuser"
	}
	if x.model != nil {
		// A superuser with no grant is told "admin", though most facades disagree.
		session.User.ModelAccess = cmp.Or(x.grant(user, x.model.Model), "admin")
	}
	for _, name := range slices.Sorted(maps.Keys(facadeVersions)) {
		if version := x.offered(x.peer, name); version != 0 {
			session.Facades = append(session.Facades, wire.Facade{Name: name, Versions: []int{version}})
		}
	}
	if o.JAAS {
		session.Facades = append(session.Facades, wire.Facade{Name: "JIMM", Versions: []int{4}})
	}
	return session, nil
}

func (c *Controller) superuser(user string) bool {
	return user == c.options.User && !c.options.Ordinary
}

// reachesAll reports whether a user needs no grant to see or destroy a model.
func (c *Controller) reachesAll(user string) bool { return c.superuser(user) && !c.options.JAAS }

// grant returns a user's own access to a model, which being a superuser does not raise.
func (c *Controller) grant(user string, m Model) string {
	switch level, given := m.Grants[user]; {
	case given:
		return level
	case user == c.options.User && m.Shared, user != c.options.User && user == m.Owner:
		return "admin"
	}
	return ""
}

func (x *exchange) granted(r *record) string { return x.grant(x.peer.user, r.Model) }

func (x *exchange) sees(r *record) bool { return x.granted(r) != "" || x.reachesAll(x.peer.user) }

func (x *exchange) administers(r *record) bool {
	return x.granted(r) == "admin" || x.reachesAll(x.peer.user)
}
