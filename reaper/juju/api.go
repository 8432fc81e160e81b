package juju

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

const (
	controllerPath = "/api"
	// maxModelSessions bounds the sockets that are open to models at once.
	maxModelSessions = 8
	// assumedVersion is claimed until the store or the controller names one.
	assumedVersion = "3.6.0"
)

// api reaches a controller with the stored password. It keeps one session with
// the controller, and opens one with a model only for as long as it is used.
// It follows no redirect, so the password goes only to the stored endpoints.
type api struct {
	dialer
	// shared holds the controller's session, or nil. Taking it is the lock.
	shared        chan *session
	modelSlots    chan struct{}
	serverVersion atomic.Pointer[string]
	rounds        rounds
}

func newAPI(d dialer) *api {
	a := &api{dialer: d, shared: make(chan *session, 1), modelSlots: make(chan struct{}, maxModelSessions)}
	a.shared <- nil
	a.serverVersion.Store(new(cmp.Or(d.Version, assumedVersion)))
	return a
}

func (a *api) close() {
	if s := <-a.shared; s != nil {
		s.close()
	}
	a.shared <- nil
}

func modelPath(uuid string) string { return "/model/" + uuid + "/api" }

// withController runs use on the controller's session. If an old session turns
// out to be lost, use runs again on a new one.
func (a *api) withController(ctx context.Context, use func(*session) error) error {
	queued, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var s *session
	select {
	case s = <-a.shared:
	case <-queued.Done():
		return fmt.Errorf("waiting for earlier calls: %w", queued.Err())
	}
	defer func() { a.shared <- s }()
	for {
		fresh := s == nil
		if fresh {
			var err error
			if s, err = a.login(ctx, controllerPath); err != nil {
				return err
			}
		}
		err := use(s)
		if !s.broken {
			return err
		}
		s.close()
		s = nil
		if fresh || ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
}

func (a *api) takeModelSlot(ctx context.Context) error {
	select {
	case a.modelSlots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// modelLogin is a session with one model, which calls made one after another may share. It holds a slot while it is open.
type modelLogin struct {
	session *session
	slots   chan struct{}
}

// sharedLogin is the key under which a context has one.
type sharedLogin struct{ uuid string }

func (l *modelLogin) close() {
	if l.session != nil {
		l.session.close()
		l.session = nil
		<-l.slots
	}
}

func (a *api) withModel(ctx context.Context, uuid string, use func(*session) error) error {
	l, shared := ctx.Value(sharedLogin{uuid}).(*modelLogin)
	if !shared {
		l = &modelLogin{}
		defer l.close()
	}
	if l.session != nil && !l.session.broken {
		return use(l.session)
	}
	l.close()
	if err := a.takeModelSlot(ctx); err != nil {
		return err
	}
	s, err := a.login(ctx, modelPath(uuid))
	if err != nil {
		<-a.modelSlots
		return err
	}
	*l = modelLogin{session: s, slots: a.modelSlots}
	return use(s)
}

// login claims the controller's own major version, because some controllers
// accept any login and then refuse the calls of another.
func (a *api) login(ctx context.Context, path string) (*session, error) {
	claimed := *a.serverVersion.Load()
	s, err := a.loginAs(ctx, path, "user-"+a.User, a.Password, claimed)
	if err != nil || major(s.ServerVersion) == major(claimed) || s.ServerVersion == "" {
		return s, err
	}
	s.close()
	a.serverVersion.Store(new(s.ServerVersion))
	return a.loginAs(ctx, path, "user-"+a.User, a.Password, s.ServerVersion)
}

func (a *api) loginAs(ctx context.Context, path, tag, password, version string) (*session, error) {
	socket, err := a.open(ctx, path)
	if err != nil {
		return nil, err
	}
	s := &session{socket: socket, log: a.Log}
	s.Session, err = invoke[wire.Session](ctx, s, wire.Request{Facade: "Admin", Version: 3, Method: "Login"},
		wire.Login{AuthTag: tag, Credentials: password, ClientVersion: version}, loginTimeout)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && password != "" {
		refusal.Message = strings.ReplaceAll(refusal.Message, password, "***")
	}
	switch {
	case hasCode(err, wire.CodeRedirect):
		err = fmt.Errorf("it is on another controller, so ask that one: %w", err)
	case hasCode(err, wire.CodeUnauthorized) && path == controllerPath:
		err = fmt.Errorf("it refused the login of %s: %w: run `juju login`", a.User, err)
	case err != nil:
	case s.Discharge != nil || s.BakeryDischarge != nil:
		err = errors.New("it asks for an interactive login: run `juju login`")
	case s.ControllerTag != "controller-"+a.UUID:
		err = anotherController(strings.TrimPrefix(s.ControllerTag, "controller-"), a.UUID)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func anotherController(found, wanted string) error {
	return fmt.Errorf("another controller answers at its address, with UUID %q and not %s: check with `juju show-controller`", found, wanted)
}
