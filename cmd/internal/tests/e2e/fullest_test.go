package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// shown runs a command for its screen, and holds it to an exit code.
func (w *world) shown(wantCode int, args ...string) string {
	w.t.Helper()
	r := w.exec(w.t.Context(), args...)
	if r.code != wantCode {
		w.t.Fatalf("reaper %s: exit %d, want %d\n%s\n%s", strings.Join(args, " "), r.code, wantCode, r.stdout, r.stderr)
	}
	return r.stdout
}

func (w *world) wantOpening(screen string, lines ...string) {
	w.t.Helper()
	opening, _, _ := strings.Cut(screen, "\n\n")
	if diff := cmp.Diff(lines, strings.Split(opening, "\n")); diff != "" {
		w.t.Errorf("the opening (-want +got):\n%s\n%s", diff, screen)
	}
}

// rowOf returns the words of the first line that starts so.
func rowOf(screen, start string) string {
	for line := range strings.Lines(screen) {
		if strings.HasPrefix(line, start) {
			return strings.Join(strings.Fields(line), " ")
		}
	}
	return ""
}

func madeBy(user string) option { return func(r *cloud.Resource) { r.Creator = user } }

func (m *model) ownedBy(owner string) *model {
	m.record.Owner = owner
	return m
}

func TestStatusOpensWithTheFullestQuota(t *testing.T) {
	for quota, want := range map[string][]string{
		"vcpus": {"The fullest quota is vCPU: 26 of 30 (86%).", "Of that, bob holds the most: 16, in model big.", "A sweep would free 2."},
		"security_groups": {"The fullest quota is security groups: 8 of 8 (100%).", "Of that, alice holds the most: 5, in 2 models.",
			"A sweep would free 2."},
		"floating_ips": {"The fullest quota is floating IPs: 4 of 4 (100%).",
			"The largest part, 3, is not Juju's: -v lists it. Next, demo holds 1, in model leak.", "With --include addresses, a sweep could free 1."},
		"disk_gib": {"The fullest quota is disk: 140 GiB of 150 GiB (93%).", "Of that, bob holds the most: 100 GiB, in model big.", "A sweep would free 10 GiB."},
	} {
		limit := map[string]int{"vcpus": 30, "security_groups": 8, "floating_ips": 4, "disk_gib": 150}[quota]
		simulate(t, sim.Options{Quotas: map[string]int{quota: limit}}, func(w *world) {
			c := w.controller(jujusim.Options{})
			c.AddModel(w.model("a").ownedBy("alice").deploy(1).record)
			c.AddModel(w.model("b").ownedBy("alice").deploy(2).record)
			big := w.model("big").ownedBy("bob")
			big.machine(0, sized(16))
			big.storage(0, func(r *cloud.Resource) { r.Size.DiskGiB = 100 })
			c.AddModel(big.record)
			leak := w.model("leak").deploy(1)
			w.add(cloud.Address, "", link(cloud.AssociatedWith, w.portNamedAfter(leak.first(cloud.Instance))))
			w.add(cloud.Instance, "bastion")
			w.add(cloud.SecurityGroup, "ssh")
			for range 3 {
				w.add(cloud.Address, "")
			}

			screen := w.shown(0, "status")
			w.wantOpening(screen, want...)
			if quota == "security_groups" {
				byOwner := w.shown(0, "status", "--by", "owner")
				wantText(t, rowOf(screen, "MODEL")+"|"+rowOf(screen, "b ")+"|"+rowOf(byOwner, "alice")+"|"+rowOf(byOwner, "not Juju's")+"|", "GROUPS|", " 3|", " 5|", " 1|")
			}
			// What is said to free it does.
			w.run(0, "sweep", "--include", "addresses", "--yes", "--wait")
			after := map[string]string{"vcpus": "24 of 30", "security_groups": "6 of 8", "floating_ips": "3 of 4", "disk_gib": "130 GiB of 150"}
			wantText(t, w.shown(0, "status"), after[quota], "A sweep would free none of it")
		})
	}
}

func TestStatusSaysWhatWouldFreeTheQuota(t *testing.T) {
	simulate(t, sim.Options{Quotas: map[string]int{"vcpus": 20}}, func(w *world) {
		c := w.controller(jujusim.Options{})
		stuck, brief := w.model("stuck"), w.model("brief")
		stuck.machine(0, sized(8))
		stuck.record.Life, stuck.record.Since = "dying", time.Now().Add(-2*day)
		c.Update(c.AddModel(stuck.record), func(m *jujusim.Model) { m.Linger = true })
		brief.machine(0, sized(4))
		c.AddModel(brief.record)
		w.model("old").instance(0, sized(2))
		w.model("young").instance(0, sized(1), aged(time.Minute))
		wantText(t, w.shown(0, "status", "--account", w.account, "--ttl", "1w", "--match", "brief"),
			"A sweep would free 2. With a lower --older-than, a sweep could free 1 more. "+
				"Your decision on model stuck could free 8 more. TTLs that run out will free 4 more.")
	})
}

func TestStatusWithoutAQuotaStillSaysWhoHoldsMost(t *testing.T) {
	for name, want := range map[string][]string{
		"ec2": {"In use: 6 vCPU. reaper sees no quota here.", "Of that, alice holds the most: 4, in model a.", "A sweep would free 2."},
		"lxd": {"In use: 3 instances. reaper sees no quota here.", "Of that, alice holds the most: 2, in model a.", "A sweep would free 1."},
	} {
		simulate(t, sim.Options{Cloud: name}, func(w *world) {
			a := w.model("a").ownedBy("alice")
			a.machine(0)
			a.machine(1)
			w.controller(jujusim.Options{}).AddModel(a.record)
			w.model("leak").instance(0)
			w.wantOpening(w.shown(0, "status", "--cloud", name), want...)
		})
	}
}

func TestAModelThatJujuDoesNotTellOfHasTheCloudsOwner(t *testing.T) {
	const bob, carol = "b0b7c2e94a1d4f6385e0d97a3c51f288", "ca401f2e94a1d4f6385e0d97a3c51f28"
	for _, admin := range []bool{true, false} {
		simulate(t, sim.Options{Admin: admin, Users: map[string]string{bob: "bob", carol: "carol"}}, func(w *world) {
			live, mine, leaked, disks, foreign := w.model("live").ownedBy("alice"), w.model("mine"), w.model("leaked"), w.model("disks"), w.model("foreign")
			live.machine(0, madeBy(bob))
			w.controller(jujusim.Options{}).AddModel(live.record)
			mine.instance(0)
			leaked.volume(0, madeBy(carol), aged(9*day))
			leaked.instance(0, madeBy(bob), aged(5*day))
			leaked.instance(1, madeBy(carol))
			disks.volume(0, madeBy(carol))
			foreign.controller = otherUUID
			standing := foreign.instance(0, madeBy(bob))

			want := map[string]string{"controller": "admin", "live": "alice", "mine": "demo", "leaked": bob, "disks": carol, "foreign": bob}
			if admin {
				want["leaked"], want["disks"], want["foreign"] = "bob", "carol", "bob"
			}
			got := map[string]string{}
			for _, m := range w.run(0, "status").Models {
				got[m.Name] = m.Owner
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the owners (-want +got):\n%s", diff)
			}
			wantText(t, rowOf(w.shown(0, "plan", "leaked"), "leaked"), want["leaked"])

			// The cloud's user is no Juju user, so it selects nothing, now or through the journal.
			if m := w.run(0, "plan", foreign.uuid).model(foreign.uuid); m.Owner != "" || m.Creator != want["foreign"] {
				t.Errorf("the plan has %+v", m)
			}
			w.run(0, "sweep", "--account", w.account, "--ttl", "1h", "--match", "bob/*", "--yes", "--wait")
			w.wantStanding(standing)
		})
	}
}

func TestLabStatusNamesTheOwnerOfALeak(t *testing.T) {
	stage := cloudtest.OpenStackLab(t)
	w := onLab(t, stage)
	w.controller(jujusim.Options{})
	server, disk := w.model("server"), w.model("disk")
	server.instance(0)
	disk.volume(0)
	member := stage.Env()["OS_USERNAME"]
	for _, asker := range []*world{w, w.withEnv("OS_USERNAME=admin")} {
		r := asker.run(0, "status")
		if r.model(server.uuid).Owner != member || r.model(disk.uuid).Owner != member || len(r.findings(plan.FindingLeaked)) != 2 {
			t.Errorf("want two leaks of %s's: %s", member, r.stdout)
		}
	}
	screen := w.shown(0, "status")
	t.Log(screen)
	wantText(t, screen, member)
}

func TestStatusAddsUpByATag(t *testing.T) {
	for _, name := range []string{"openstack", "ec2", "lxd"} {
		simulate(t, sim.Options{Cloud: name}, func(w *world) {
			c := w.controller(jujusim.Options{})
			configured, tagged, plain := w.model("configured"), w.model("tagged"), w.model("plain")
			configured.machine(0)
			configured.record.Tags = map[string]string{"Team": "web"}
			c.AddModel(configured.record)
			tagged.instance(0, tag("Team", "web"))
			tagged.volume(0, tag("Team", "db"))
			plain.instance(0, tag("team", "web"))
			w.model("disks").volume(0, tag("Team", "db"))

			got := map[string]int{}
			for _, total := range w.run(0, "status", "--cloud", name, "--by", "tag:Team").Totals {
				got[total.Name] = total.Models
			}
			if diff := cmp.Diff(map[string]int{"web": 2, "db": 1, "": 2}, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
			wantText(t, w.shown(0, "status", "--cloud", name, "--by", "TAG:Team"), "TAG Team", "\nweb ", "\nuntagged ")
			wantText(t, w.run(0, "status", "--cloud", name, "--by", "tag:taem").stderr, "no model has the tag taem")
			for _, bad := range []string{"tag", "tag:", "tag:Team=web"} {
				wantText(t, w.run(1, "status", "--by", bad).stderr, "as in --by tag:team")
			}
		})
	}
}

func TestALeakedModelIsAFinding(t *testing.T) {
	for _, name := range []string{"openstack", "ec2", "lxd"} {
		simulate(t, sim.Options{Cloud: name}, func(w *world) {
			w.t.Setenv("REAPER_CLOUD", name)
			w.controller(jujusim.Options{})
			leak, foreign := w.model("leak"), w.model("foreign")
			leak.instance(0)
			foreign.controller = otherUUID
			foreign.instance(0)
			if found := w.run(2, "status", "--check").Findings; len(found) != 1 || found[0].Kind != plan.FindingLeaked || found[0].ModelUUID != leak.uuid {
				t.Errorf("the findings are %+v", found)
			}
			wantText(t, w.shown(0, "status"), "3 models, 1 finding.", "leaked: reaper sweep --wait")
			wantText(t, w.shown(0, "status", "leak"), "1 model, 1 finding.", "no longer has the model")

			// One that somebody holds is still shown, and fails no check.
			w.run(0, "keep", "leak", "--forever")
			wantText(t, w.shown(0, "status", "--check"), "1 finding.", "leaked, and kept (held)")
		})
	}
}

func TestOnlyWhatASweepWouldTakeIsShownAsExpiring(t *testing.T) {
	for _, ttl := range []string{"1h", "1w"} {
		onBothClouds(t, sim.Options{}, func(w *world) {
			c := w.controller(jujusim.Options{})
			add := func(name string, options ...option) *model {
				m := w.model(name)
				m.machine(0, options...)
				c.AddModel(m.record)
				return m
			}
			add("plain")
			add("held")
			add("named")
			add("locked", locked)
			add("tagged", tag("reaper-keep", "true"))
			add("dated", tag("reaper-keep", time.Now().Add(300*day).Format(time.DateOnly)))
			c.Update(add("blocked").uuid, func(m *jujusim.Model) { m.Blocks = []string{"destroy-model"} })
			theirs := w.model("controller", "another")
			theirs.controller = otherUUID
			theirs.instance(0, tag("juju-is-controller", "true"))
			w.run(0, "keep", "held", "--for", "10d")

			flags := []string{"--account", w.account, "--ttl", ttl, "--match", "*", "--protect", "named"}
			var expiring, taken []string
			spared := map[string]plan.Reason{}
			for _, m := range w.run(0, append([]string{"status"}, flags...)...).Models {
				if !m.Expires.IsZero() {
					expiring = append(expiring, m.Name)
				} else if m.Spared != "" {
					spared[m.Name] = m.Spared
				}
			}
			want := map[string]plan.Reason{"named": "protected", "locked": "protected", "tagged": "protected", "dated": "protected", "blocked": "blocked", "controller": "controller"}
			if diff := cmp.Diff(want, spared); diff != "" {
				w.t.Errorf("%s: the spared (-want +got):\n%s", ttl, diff)
			}
			screen := w.shown(0, append([]string{"status"}, flags...)...)
			wantText(w.t, rowOf(screen, "blocked")+rowOf(screen, "locked"), " kept ", " protected ")

			time.Sleep(11 * day)
			for _, m := range w.run(plan.ExitLeft, slices.Concat([]string{"sweep", "--yes", "--wait"}, flags)...).Models {
				if m.Action == plan.Delete {
					taken = append(taken, m.Name)
				}
			}
			if diff := cmp.Diff(taken, expiring); diff != "" || len(taken) != 2 {
				w.t.Errorf("%s: %v (-taken +expiring):\n%s", ttl, taken, diff)
			}
		})
	}
}

func TestStatusSaysWhenNobodyHoldsMoreThanAnother(t *testing.T) {
	simulate(t, sim.Options{Cloud: "ec2"}, func(w *world) {
		w.controller(jujusim.Options{})
		w.model("a").instance(0)
		w.model("b").instance(0)
		wantText(t, w.shown(0, "status"), ": 2, level with 1 other.")
	})
}
