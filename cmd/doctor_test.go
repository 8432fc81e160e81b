package cmd

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestDoctorPassesAndChangesNothing(t *testing.T) {
	for _, name := range []string{"openstack", "ec2"} {
		s := newTwoModels(t, sim.Options{Cloud: name})
		t.Setenv("REAPER_ACCOUNT", s.Account())
		s.run(t, "doctor").expect(t, 0, "as REAPER_ACCOUNT requires", "")
		assertEqual(t, invocation{}, s.run(t, "doctor -q --no-juju"))
		assertEqual(t, 0, len(s.Changes()))
		if _, err := os.Stat(os.Getenv("XDG_STATE_HOME")); err == nil {
			t.Error("doctor created the journal's folder")
		}
	}
}

func TestDoctorNamesEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, *twoModels){
		"unknown key":    func(t *testing.T, _ *twoModels) { putConfig(t, "protec: a") },
		"requires other": func(t *testing.T, _ *twoModels) { putConfig(t, "account: other") },
		"cannot sign in": func(t *testing.T, _ *twoModels) { t.Setenv("OS_PASSWORD", "wrong") },
		"choose with":    func(t *testing.T, _ *twoModels) { t.Setenv("AWS_PROFILE", "qa") },
		"controller lab": func(t *testing.T, _ *twoModels) { putStore(t) },
		"absent.json":    func(t *testing.T, _ *twoModels) { t.Setenv("REAPER_RECORD", "absent.json") },
		"set XDG_STATE_HOME": func(t *testing.T, _ *twoModels) {
			t.Setenv("XDG_STATE_HOME", putFile(t, filepath.Join(t.TempDir(), "file"), ""))
		},
		"list snapshot": func(_ *testing.T, s *twoModels) {
			s.Intercept(func(call sim.Call) sim.Fault {
				if call.Action == "GET snapshots" {
					return sim.Forbidden
				}
				return sim.NoFault
			})
		},
		"away from the cloud's": func(_ *testing.T, s *twoModels) {
			s.host.Transport = roundTripFunc(func(r *http.Request) (*http.Response, error) {
				reply, err := s.Transport().RoundTrip(r)
				if err == nil {
					reply.Header.Set("Date", time.Now().Add(10*time.Minute).UTC().Format(http.TimeFormat))
				}
				return reply, err
			})
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newTwoModels(t, sim.Options{})
			spoil(t, &s)
			s.run(t, "doctor -q").expect(t, 1, want, "")
		})
	}
}
