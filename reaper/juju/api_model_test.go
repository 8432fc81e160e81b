package juju

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func described() plan.RecordedModel {
	want := shop()
	want.HasMachines, want.HasStorage, want.HasGuards = true, true, true
	return want
}

func TestDescribe(t *testing.T) {
	onEachVersion(t, jujusim.Options{}, func(t *testing.T, s *scene) {
		want := described()
		want.Blocks = []string{"destroy-model", "remove-object", "all"}
		s.sim.Update(shopUUID, func(m *jujusim.Model) { m.Blocks, m.Detached = want.Blocks, true })
		same(t, s.Describe(t.Context(), want), want)
		same(t, s.Describe(t.Context(), namesake()).Offers, []plan.Offer{{Name: "shop-db", URL: "alice/shop.shop-db"}})
	})
}

// Trap 13: this 4.0 controller offers only the Client that has no storage.
func TestStubbedVolumeListProvesNothing(t *testing.T) {
	bubble(t, "old facade", jujusim.Options{Version: "4.0.12"}, func(t *testing.T, s *scene) {
		answers := map[string]string{
			"Login": `{"controller-tag":"controller-` + labUUID + `","server-version":"4.0.12","facades":[{"name":"Client","versions":[6]},
				{"name":"Storage","versions":[7]},{"name":"Block","versions":[2]}]}`,
			"FullStatus": `{"model":{"name":"shop"}}`, "List": `{}`, "ListVolumes": `{"results":[{}]}`,
		}
		s.sim.Intercept(func(c jujusim.Call) jujusim.Fault { return jujusim.Fault{Response: json.RawMessage(answers[c.Method])} })
		got := s.Describe(t.Context(), shop())
		same(t, [2]bool{got.HasMachines, got.HasStorage}, [2]bool{true, false})
	})
	bubble(t, "storage without volumes", jujusim.Options{Version: "4.0.12"}, func(t *testing.T, s *scene) {
		s.on("FullStatus", jujusim.Fault{Response: json.RawMessage(`{"model":{"name":"shop"},"storage":[{"kind":1}]}`)})
		got := s.Describe(t.Context(), shop())
		same(t, [2]bool{got.HasMachines, got.HasStorage}, [2]bool{true, false})
	})
}

func TestDescribeTellsWhatItCouldNotRead(t *testing.T) {
	for methods, want := range map[string][3]bool{
		"Login": {false, false, false}, "FullStatus": {false, false, true},
		"ListVolumes": {true, true, true}, "ListVolumes ModelStatus": {true, false, true},
		"List": {true, true, false}, "ListApplicationOffers": {true, true, false},
	} {
		bubble(t, methods, jujusim.Options{Version: "2.9.47"}, func(t *testing.T, s *scene) {
			s.on(methods, jujusim.Fault{Code: "try again"})
			got := s.Describe(t.Context(), described())
			same(t, [3]bool{got.HasMachines, got.HasStorage, got.HasGuards}, want)
			same(t, strings.Contains(strings.Join(got.Problems, ""), "try again"), !want[0])
			same(t, strings.Contains(strings.Join(got.Gaps, ""), "try again"), want[0] && want != [3]bool{true, true, true})
			if got.HasGuards {
				same(t, got.Offers, shop().Offers)
			}
		})
	}
	bubble(t, "a superuser's blocks", jujusim.Options{}, func(t *testing.T, s *scene) {
		s.on("ListBlockedModels", jujusim.Fault{Code: "try again"})
		got := s.Describe(t.Context(), namesake())
		same(t, [3]bool{got.HasMachines, got.HasStorage, got.HasGuards}, [3]bool{true, true, false})
	})
	bubble(t, "hidden connections and errors", jujusim.Options{}, func(t *testing.T, s *scene) {
		s.sim.Update(shopUUID, func(m *jujusim.Model) { m.Offers[0].Connections, m.Problems = nil, []string{"no charm"} })
		got := s.Describe(t.Context(), shop())
		same(t, got.HasGuards, false)
		mentions(t, strings.Join(got.Problems, ""), "no charm")
	})
}

func TestJuju4ReleasesOnlyDetachedStorage(t *testing.T) {
	const volume = `,"volumes":[{"volume-tag":"volume-0"}]`
	for storage, want := range map[string]string{
		``: "false []",
		`,"storage":[{"storage-tag":"storage-pg-data-0","life":"alive"}]` + volume:          "false []",
		`,"storage":[{"storage-tag":"storage-pg-data-0","owner-tag":"unit-db-0"}]` + volume: "true [pg-data/0]",
		`,"storage":[{"storage-tag":"storage-pg-data-0","life":"dying"}]` + volume:          "true []",
		`,"storage":[{"storage-tag":"storage-pg-data-0"}]`:                                  "true []",
		volume:          "true []",
		`,"machines":7`: "true []",
	} {
		bubble(t, want, jujusim.Options{Version: "4.0.12"}, func(t *testing.T, s *scene) {
			s.on("FullStatus", jujusim.Fault{Response: json.RawMessage(`{"model":{"name":"shop"}` + storage + `}`)})
			got := s.Describe(t.Context(), shop())
			same(t, fmt.Sprint(got.IgnoresRelease, got.AttachedStorage), want)
		})
	}
}

func TestListOutlastsAVanishingModel(t *testing.T) {
	for failures, answered := range map[int]bool{relists: true, relists + 1: false} {
		bubble(t, strconv.Itoa(failures), jujusim.Options{Version: "4.0.12"}, func(t *testing.T, s *scene) {
			s.sim.Intercept(func(call jujusim.Call) (fault jujusim.Fault) {
				if call.Method == "ListModelSummaries" && failures > 0 {
					failures, fault.Message = failures-1, "getting model: database not found"
				}
				return fault
			})
			standing, _ := s.List(t.Context())
			same(t, standing.Answered, answered)
		})
	}
}

func TestLargeStatus(t *testing.T) {
	bubble(t, "megabytes", jujusim.Options{}, func(t *testing.T, s *scene) {
		big := plan.RecordedModel{Name: "big"}
		for i := range 12_000 {
			big.Machines = append(big.Machines, plan.Machine{ID: strconv.Itoa(i), InstanceID: "i-" + strconv.Itoa(i)})
		}
		big.UUID = s.sim.AddModel(big)
		same(t, len(s.Describe(t.Context(), big).Machines), 12_000)
		same(t, len(s.sim.Calls()[1].Response) > 2<<20, true)
	})
}

func TestModelSocketsAreFewAndBrief(t *testing.T) {
	bubble(t, "30 at once", jujusim.Options{}, func(t *testing.T, s *scene) {
		var crowded atomic.Bool
		s.sim.Intercept(func(jujusim.Call) jujusim.Fault {
			time.Sleep(time.Millisecond)
			crowded.CompareAndSwap(false, s.sim.Connections() > 2*maxModelSessions+1) // some are closing
			return jujusim.Fault{}
		})
		var all sync.WaitGroup
		for range 30 {
			all.Go(func() { same(t, s.Describe(t.Context(), shop()), described()) })
		}
		all.Wait()
		synctest.Wait()
		same(t, crowded.Load(), false)
		same(t, s.sim.Connections(), 1)
	})
}

// removeEverything makes each kind of removal, as a kill does.
func removeEverything(t *testing.T, c *Controller) {
	t.Helper()
	m := shop()
	must(t, c.RemoveOffer(t.Context(), m, m.Offers[0]))
	must(t, c.RemoveMachine(t.Context(), m, "1/lxd/0"))
	must(t, c.RemoveConsumed(t.Context(), m, "prometheus"))
	must(t, c.DestroyModel(t.Context(), m, true))
	must(t, c.DropModel(t.Context(), m, false))
}

func TestNoDestroyIsSentWhileJujuIsFinishing(t *testing.T) {
	for _, viaCommand := range []bool{false, true} {
		for delay, destroys := range map[time.Duration]int{finishPatience / 2: 1, time.Hour: 2} {
			bubble(t, fmt.Sprint(viaCommand, delay), jujusim.Options{TeardownDelay: delay}, func(t *testing.T, s *scene) {
				if viaCommand {
					s.edit(t, "accounts.yaml", "password: "+canary, "last-known-access: superuser")
					s.reopen(t, Options{Run: s.sim.Command})
				}
				must(t, s.DestroyModel(t.Context(), namesake(), false))
				must(t, s.DropModel(t.Context(), namesake(), false))
				_, exists := s.sim.Model(namesakeUUID)
				same(t, exists, false)
				same(t, strings.Count(strings.Join(s.methods(), " "), "DestroyModels"), destroys)
			})
		}
	}
}

func TestEachDestroyWaitsForJujuAfresh(t *testing.T) {
	bubble(t, "stuck", jujusim.Options{TeardownDelay: time.Hour}, func(t *testing.T, s *scene) {
		dying := namesake()
		must(t, s.DestroyModel(t.Context(), dying, false))
		dying.Life = "dying"
		must(t, s.DestroyModel(t.Context(), dying, false))
		within := cloud.SendOnceBy(t.Context(), time.Now().Add(finishPatience/2))
		same(t, errors.Is(s.DropModel(within, dying, false), cloud.ErrExpired), true)
	})
}

func TestNoRemovalIsSentLate(t *testing.T) {
	for _, viaCommand := range []bool{false, true} {
		bubble(t, fmt.Sprint(viaCommand), jujusim.Options{TeardownDelay: time.Hour}, func(t *testing.T, s *scene) {
			if viaCommand {
				s.edit(t, "accounts.yaml", "password: "+canary, "last-known-access: superuser")
				s.reopen(t, Options{Run: s.sim.Command})
			}
			m, late := shop(), cloud.SendOnceBy(t.Context(), time.Now().Add(-time.Second))
			for _, err := range []error{s.RemoveOffer(late, m, m.Offers[0]), s.RemoveMachine(late, m, "1/lxd/0"),
				s.RemoveConsumed(late, m, "prometheus"), s.DestroyModel(late, m, false)} {
				same(t, errors.Is(err, cloud.ErrExpired), true)
			}
			same(t, slices.ContainsFunc(s.sim.Calls(), jujusim.Call.Changes), false)

			// The wait for Juju's last stages can outlast the facts. The next try does not wait again.
			within := func() context.Context { return cloud.SendOnceBy(t.Context(), time.Now().Add(finishPatience/2)) }
			must(t, s.DestroyModel(within(), namesake(), false))
			same(t, errors.Is(s.DropModel(within(), namesake(), false), cloud.ErrExpired), true)
			must(t, s.DropModel(within(), namesake(), false))
			same(t, strings.Count(strings.Join(s.methods(), " "), "DestroyModels"), 2)
		})
	}
}

func TestRemovalsAreRepeatableAndSpareTheNamesake(t *testing.T) {
	onEachVersion(t, jujusim.Options{TeardownDelay: time.Minute}, func(t *testing.T, s *scene) {
		before, _ := s.sim.Model(namesakeUUID)
		removeEverything(t, s.Controller)
		var sent []string
		for _, call := range s.sim.Calls() {
			if call.Changes() {
				sent = append(sent, string(call.Params))
				same(t, string(call.Response), `{"results":[{}]}`)
			}
		}
		same(t, sent, []string{
			`{"offer-urls":["admin/shop.shop-db"],"force":true}`,
			`{"machine-tags":["machine-1-lxd-0"],"keep":true,"force":true,"max-wait":0}`,
			`{"applications":[{"application-tag":"application-prometheus","force":true,"max-wait":0}]}`,
			`{"models":[{"model-tag":"model-` + shopUUID + `","destroy-storage":false,"force":true,"max-wait":0}]}`,
			`{"models":[{"model-tag":"model-` + shopUUID + `","destroy-storage":true,"force":true,"max-wait":0,"timeout":0}]}`,
		})
		time.Sleep(time.Minute + time.Second)
		_, exists := s.sim.Model(shopUUID)
		same(t, exists, false)
		removeEverything(t, s.Controller)

		// A new model takes the name, and so the offer's URL.
		successor := shop()
		successor.UUID = absentUUID
		s.sim.AddModel(successor)
		removeEverything(t, s.Controller)
		kept, _ := s.sim.Model(absentUUID)
		same(t, kept.Offers, successor.Offers)
		after, _ := s.sim.Model(namesakeUUID)
		same(t, after, before)
	})
}

func TestRemovalsAreRefused(t *testing.T) {
	onEachVersion(t, jujusim.Options{}, func(t *testing.T, s *scene) {
		fails(t, s.DestroyModel(t.Context(), plan.RecordedModel{Name: "shop"}, false), "not a UUID")
		same(t, slices.ContainsFunc(s.sim.Calls(), jujusim.Call.Changes), false)
		s.sim.Update(shopUUID, func(m *jujusim.Model) { m.Blocks = []string{"remove-object"} })
		fails(t, s.DropModel(t.Context(), shop(), false), "juju enable-command")
		fails(t, s.RemoveMachine(t.Context(), shop(), "4"), "operation is blocked")
		s.on("DestroyModels", jujusim.Fault{Response: json.RawMessage(`{}`)})
		fails(t, s.DestroyModel(t.Context(), shop(), false), "0 results")
		s.on("DestroyModels", jujusim.Fault{Code: "unauthorized access"})
		fails(t, s.DestroyModel(t.Context(), shop(), false), "unauthorized access")
	})
}
