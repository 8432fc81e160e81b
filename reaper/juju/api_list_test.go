package juju

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestSuperuserListIsCompleteAndCheap(t *testing.T) {
	onEachVersion(t, jujusim.Options{}, func(t *testing.T, s *scene) {
		s.sim.Update(shopUUID, func(m *jujusim.Model) { m.Life = "dying" })
		s.List(t.Context())
		standing, models := s.List(t.Context())
		same(t, standing, plan.Controller{Name: "lab", UUID: labUUID, Version: standing.Version, User: "admin", Answered: true, Complete: true})
		same(t, names(models), []string{"admin/controller", "admin/shop", "alice/shop"})
		same(t, models[0].IsController, true)
		since := time.Now()
		if standing.Version == "4.0.12" {
			since = time.Time{}
		}
		same(t, models[1], plan.RecordedModel{
			UUID: shopUUID, Name: "shop", Owner: "admin", ControllerName: "lab", ControllerUUID: labUUID,
			Provider: "openstack", Cloud: "stratus", Region: "RegionOne", Life: "dying", Since: since,
			IgnoresRelease: standing.Version == "4.0.12", // trap 12
		})
		same(t, s.methods(), []string{"Login", "ListModelSummaries", "AllModels", "ListModelSummaries", "AllModels"})
	})
}

// Trap 7.
func TestPartialListsAreNeverComplete(t *testing.T) {
	for cure, options := range map[string]jujusim.Options{"not a superuser": {Ordinary: true}, "JAAS": {JAAS: true}} {
		onEachVersion(t, options, func(t *testing.T, s *scene) {
			standing, models := s.List(t.Context())
			same(t, [2]bool{standing.Answered, standing.Complete}, [2]bool{true, false})
			mentions(t, standing.Detail, cure)
			same(t, names(models), []string{"admin/controller", "admin/shop"})
		})
	}
}

func TestModelsThatOneListOmitsAreListed(t *testing.T) {
	onEachVersion(t, jujusim.Options{}, func(t *testing.T, s *scene) {
		s.sim.Update(shopUUID, func(m *jujusim.Model) { m.Importing = true })
		s.sim.Update(namesakeUUID, func(m *jujusim.Model) { m.Life = "dead" })
		s.sim.AddModel(plan.RecordedModel{Name: "leaving", Owner: "bob", Migrating: true})
		_, models := s.List(t.Context())
		same(t, names(models), []string{"admin/controller", "admin/shop", "alice/shop", "bob/leaving"})
		same(t, []bool{models[0].Migrating, models[1].Migrating, models[2].Migrating, models[3].Migrating}, []bool{false, true, false, true})
	})
}

func TestTroubleIsNeitherAnsweredNorSilent(t *testing.T) {
	fault := func(method string, f jujusim.Fault) func(*testing.T, *scene) {
		return func(_ *testing.T, s *scene) { s.on(method, f) }
	}
	for want, trouble := range map[string]func(*testing.T, *scene){
		"another controller answers": func(_ *testing.T, s *scene) { s.sim.AnswerAs(absentUUID) },
		"refused the login":          func(t *testing.T, s *scene) { s.edit(t, "accounts.yaml", canary, canary+"x") },
		"no reply within 10s":        func(_ *testing.T, s *scene) { s.sim.SetHung(true) },
		"not a certificate":          func(t *testing.T, s *scene) { s.edit(t, "controllers.yaml", "BEGIN", "BEGONE") },
		"no api-endpoints":           func(t *testing.T, s *scene) { s.edit(t, "controllers.yaml", "api-endpoints", "other") },
		"not HOST:PORT":              func(t *testing.T, s *scene) { s.edit(t, "controllers.yaml", s.sim.Address(), "127.0.0.1") },
		"interactive login":          fault("Login", jujusim.Fault{Response: json.RawMessage(`{"discharge-required":{}}`)}),
		"bad ***":                    fault("Login", jujusim.Fault{Message: "bad " + canary}),
		"no reply within 30s":        fault("AllModels", jujusim.Fault{Hang: true}),
		"empty or damaged":           fault("AllModels", jujusim.Fault{Response: json.RawMessage(`{}`)}),
		"try again":                  fault("AllModels", jujusim.Fault{Code: "try again"}),
		"ListModelSummaries":         fault("ListModelSummaries", jujusim.Fault{Disconnect: true}),
		"did not complete a connection": func(t *testing.T, s *scene) {
			s.reopen(t, Options{Dial: func(context.Context, string, string) (net.Conn, error) {
				mute, _ := net.Pipe()
				return mute, nil
			}})
		},
	} {
		bubble(t, want, jujusim.Options{}, func(t *testing.T, s *scene) {
			trouble(t, s)
			standing, models := s.List(t.Context())
			mentions(t, standing.Detail, want)
			same(t, standing, plan.Controller{Name: "lab", UUID: labUUID, User: "admin", Detail: standing.Detail})
			same(t, models, nil)
			same(t, strings.Contains(standing.Detail, canary), false)
		})
	}
}

func TestPasswordGoesOnlyToTheRightCertificate(t *testing.T) {
	bubble(t, "impostor", jujusim.Options{}, func(t *testing.T, s *scene) {
		other := jujusim.New(jujusim.Options{UUID: labUUID})
		defer other.Close()
		s.reopen(t, Options{Dial: other.Dial})
		standing, _ := s.List(t.Context())
		mentions(t, standing.Detail, "certificate")
		same(t, standing.Silent || standing.Answered, false)
		same(t, other.Calls(), nil)
	})
}

func TestEndpointsAreTriedTogether(t *testing.T) {
	bubble(t, "one is a black hole", jujusim.Options{}, func(t *testing.T, s *scene) {
		s.edit(t, "controllers.yaml", "- "+s.sim.Address(), "- 127.0.0.1:2\n            - "+s.sim.Address())
		s.reopen(t, Options{Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			if addr == "127.0.0.1:2" {
				<-ctx.Done()
			}
			return s.sim.Dial(ctx, network, addr)
		}})
		start := time.Now()
		standing, _ := s.List(t.Context())
		same(t, standing.Complete, true)
		same(t, time.Since(start), 0)

		must(t, s.sim.SetDown(true))
		standing, _ = s.List(t.Context())
		same(t, standing.Silent, true)
		same(t, time.Since(start), dialTimeout)

		interrupted, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		standing, _ = s.List(interrupted)
		same(t, standing.Silent, false)
	})
}

func TestOverLoopbackDownAndUp(t *testing.T) {
	s := newScene(t, jujusim.Options{})
	_, err := s.sim.Listen()
	must(t, err)
	must(t, s.sim.WriteStore(s.dir))
	var log bytes.Buffer
	s.reopen(t, Options{Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	for _, down := range []bool{false, true, false} {
		must(t, s.sim.SetDown(down))
		standing, _ := s.List(t.Context())
		same(t, [2]bool{standing.Complete, standing.Silent}, [2]bool{!down, down})
	}
	s.sim.AnswerAs(labUUID) // drops the connection
	standing, _ := s.List(t.Context())
	same(t, standing.Complete, true)
	mentions(t, log.String(), "Admin.Login")
	same(t, strings.Contains(log.String(), canary), false)
}

func TestClientVersionFollowsTheController(t *testing.T) {
	bubble(t, "stale store", jujusim.Options{Version: "2.9.47"}, func(t *testing.T, s *scene) {
		s.edit(t, "controllers.yaml", "2.9.47", "3.1.0")
		standing, _ := s.List(t.Context())
		same(t, standing.Detail, "")
		same(t, standing.Version, "2.9.47")
	})
}

// Trap 8. alice/shop is not shared with admin, who gets no redirect before 4.0.
func TestMigratedModelHasMoved(t *testing.T) {
	onEachVersion(t, jujusim.Options{}, func(t *testing.T, s *scene) {
		var dialled []string
		s.reopen(t, Options{Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			dialled = append(dialled, addr)
			return s.sim.Dial(ctx, network, addr)
		}})
		for _, uuid := range []string{shopUUID, namesakeUUID} {
			s.sim.Migrate(uuid)
			moved, err := s.Moved(t.Context(), uuid)
			must(t, err)
			same(t, moved, true)
		}
		mentions(t, strings.Join(s.Describe(t.Context(), shop()).Problems, ""), "on another controller")
		for _, addr := range dialled {
			same(t, addr, s.sim.Address())
		}
	})
}

// Trap 9.
func TestRefusedLoginIsNotProofOfAbsence(t *testing.T) {
	movedErr := func(t *testing.T, s *scene, uuid string) error {
		moved, err := s.Moved(t.Context(), uuid)
		same(t, moved, false)
		return err
	}
	onEachVersion(t, jujusim.Options{}, func(t *testing.T, s *scene) {
		must(t, movedErr(t, s, absentUUID))
		fails(t, movedErr(t, s, namesakeUUID), "still has it")
		s.on("Login", jujusim.Fault{Code: "unauthorized access"})
		fails(t, movedErr(t, s, namesakeUUID), "still has it")
		s.on("Login", jujusim.Fault{Code: "upgrade in progress"})
		fails(t, movedErr(t, s, absentUUID), "upgrade in progress")
		s.sim.Intercept(nil)
		s.sim.AnswerAs(absentUUID)
		fails(t, movedErr(t, s, absentUUID), "another controller")
		s.edit(t, "accounts.yaml", canary, "wrong")
		fails(t, movedErr(t, s, absentUUID), "refused the login")
	})
	onEachVersion(t, jujusim.Options{Ordinary: true}, func(t *testing.T, s *scene) {
		fails(t, movedErr(t, s, namesakeUUID), "still has it")
		must(t, movedErr(t, s, absentUUID))
		fails(t, s.DestroyModel(t.Context(), namesake(), false), "permission denied")
	})
}
