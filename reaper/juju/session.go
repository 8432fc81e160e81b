package juju

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

const (
	loginTimeout  = 10 * time.Second
	callTimeout   = 30 * time.Second
	statusTimeout = 2 * time.Minute
)

// newestFacades are the highest versions whose messages are known.
var newestFacades = map[string]int{
	"Application": 22, "ApplicationOffers": 6, "Block": 2, "Client": 8, "Cloud": 7,
	"Controller": 14, "MachineManager": 11, "ModelConfig": 4, "ModelManager": 11, "Storage": 7,
}

// session is one WebSocket, which carries one call at a time.
type session struct {
	wire.Session
	socket *websocket.Conn
	log    *slog.Logger
	lastID uint64
	// broken is set once a call has got no reply, which ends the session.
	broken bool
}

func (s *session) close() { _ = s.socket.CloseNow() }

// version returns the highest version of a facade that both ends know, or 0.
func (s *session) version(facade string) int {
	best := 0
	for _, offered := range s.Facades {
		for _, v := range offered.Versions {
			if offered.Name == facade && v <= newestFacades[facade] {
				best = max(best, v)
			}
		}
	}
	return best
}

func (s *session) superuser() bool { return s.User.ControllerAccess == "superuser" }

// jaas reports whether the far end fronts other controllers.
func (s *session) jaas() bool {
	return slices.ContainsFunc(s.Facades, func(f wire.Facade) bool { return f.Name == "JIMM" })
}

// seesAll reports whether AllModels can be asked for, and believed.
func (s *session) seesAll() bool { return s.superuser() && !s.jaas() }

// noParams is the parameter of a method that takes none.
type noParams struct{}

// call invokes a method at the best version of its facade.
func call[R, P any](ctx context.Context, s *session, facade, method string, params P) (R, error) {
	version := s.version(facade)
	if version == 0 {
		var none R
		return none, fmt.Errorf("version %s of Juju offers no %s API that reaper knows: reaper speaks to 2.9, 3.x and 4.0", s.ServerVersion, facade)
	}
	timeout := callTimeout
	if method == "FullStatus" {
		timeout = statusTimeout
	}
	return invoke[R](ctx, s, wire.Request{Facade: facade, Version: version, Method: method}, params, timeout)
}

// callForOne makes a bulk call of one item, and returns that item's result or refusal.
func callForOne[R, P any](ctx context.Context, s *session, facade, method string, params P) (result R, err error) {
	reply, err := call[wire.Results[wire.Item[R]]](ctx, s, facade, method, params)
	switch {
	case err != nil:
		return result, err
	case len(reply.Results) != 1:
		return result, fmt.Errorf("%s.%s gave %d results for one request", facade, method, len(reply.Results))
	case reply.Results[0].Error != nil:
		return result, reply.Results[0].Error
	}
	return reply.Results[0].Result, nil
}

func invoke[R, P any](ctx context.Context, s *session, request wire.Request, params P, timeout time.Duration) (result R, err error) {
	name := request.Facade + "." + request.Method
	if request.Params, err = json.Marshal(params); err != nil {
		return result, err
	}
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	reply, err := s.exchange(bounded, request)
	s.log.DebugContext(ctx, "juju call", "method", name, "version", request.Version, "took", time.Since(start), "replied", err == nil, "code", reply.Code)
	if err != nil {
		s.broken = true
		if ctx.Err() == nil && bounded.Err() != nil {
			return result, fmt.Errorf("%s got no reply within %s: %w", name, text.FormatDuration(timeout), bounded.Err())
		}
		return result, fmt.Errorf("%s: %w", name, err)
	}
	if reply.Error != "" || reply.Code != "" {
		return result, &wire.Error{Message: reply.Error, Code: reply.Code}
	}
	if err := json.Unmarshal(reply.Response, &result); err != nil {
		return result, fmt.Errorf("%s gave a reply that cannot be read: %w", name, err)
	}
	return result, nil
}

func (s *session) exchange(ctx context.Context, request wire.Request) (wire.Reply, error) {
	s.lastID++
	request.ID = s.lastID
	data, err := json.Marshal(request)
	if err != nil {
		return wire.Reply{}, err
	}
	if err := s.socket.Write(ctx, websocket.MessageText, data); err != nil {
		return wire.Reply{}, err
	}
	for {
		_, data, err := s.socket.Read(ctx)
		if err != nil {
			return wire.Reply{}, err
		}
		var reply wire.Reply
		if err := json.Unmarshal(data, &reply); err != nil || reply.ID == request.ID {
			return reply, err
		}
	}
}

// hasCode reports whether the controller refused with one of the codes.
func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}

func isNotFound(err error) bool { return hasCode(err, wire.CodeNotFound, wire.CodeModelNotFound) }
