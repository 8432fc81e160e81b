package e2e

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/plan"
)

func TestLabHoldAndGraceOnOpenStack(t *testing.T) { holdAndWarn(onLab(t, cloudtest.OpenStackLab(t))) }

func TestLabHoldAndGraceOnEC2(t *testing.T) { holdAndWarn(onLab(t, cloudtest.MotoLab(t))) }

// holdAndWarn gives each run an empty home.
func holdAndWarn(w *world) {
	var answer, posts atomic.Int32
	chat := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		posts.Add(1)
		out.WriteHeader(int(answer.Load()))
	}))
	defer chat.Close()
	run := func(wantCode int, args ...string) *result {
		w.t.Helper()
		w.forget()
		return w.run(wantCode, args...)
	}
	sweep := func(wantCode int, grace string, wantPosts int32) *result {
		w.t.Helper()
		r := run(wantCode, "sweep", "--account", w.account, "--ttl-tags", "--older-than", "1s", "--grace", grace, "--notify-url", chat.URL, "--settle", "200ms", "--yes", "--wait")
		if posts.Load() != wantPosts {
			w.t.Fatalf("%d notices were posted, want %d:\n%s", posts.Load(), wantPosts, r.stdout)
		}
		return r
	}
	shop, other := w.model("shop"), w.model("other")
	shop.instance(0, tag("reaper-ttl", "1s"), link(cloud.MemberOf, shop.group("")))
	shop.volume(0, tag("team", "db"))
	other.volume(0, tag("reaper-ttl", "1w"))
	before := w.tags()
	time.Sleep(2 * time.Second)

	const reason = "démo, a/b; 100%"
	run(0, "keep", "shop", "--for", "7d", "--reason", reason)
	for _, ref := range shop.all {
		if !strings.HasPrefix(w.tags()[ref][plan.TagHold], "until=") {
			w.t.Errorf("%s does not carry the hold", ref)
		}
	}
	sweep(0, "1s", 0)
	run(3, "kill", "shop", "--yes").wantRefusal(plan.ReasonHeld, reason)
	run(0, "unkeep", "shop")
	w.wantTags(before)

	answer.Store(http.StatusInternalServerError)
	sweep(1, "1s", 1)
	w.wantTags(before)
	answer.Store(http.StatusOK)
	mark := sweep(0, "1s", 2).model(shop.uuid).Mark
	time.Sleep(time.Until(mark.Due) + 2*time.Second)
	sweep(0, "1d", 2)
	w.wantStanding(shop.all...)
	sweep(0, "1s", 3)
	shop.wantCleared()
	w.wantStanding(other.all...)
}

func TestLabAloneStatusTellsQuotasOfEveryProject(t *testing.T) {
	own, neighbour := cloudtest.OpenStackLab(t), cloudtest.OpenStackLab(t)
	w := onLab(t, own)
	next := &world{t: t, scenery: neighbour, cloud: w.cloud}
	mine, theirs := w.model("mine"), next.model("theirs", neighbour.Account())
	mine.volume(0)
	w.add(cloud.Address, "")
	theirs.instance(0)
	wantUsed := func(r *result, account string, want map[string]int) {
		t.Helper()
		scope := r.Scopes[slices.IndexFunc(r.Scopes, func(s plan.Scope) bool { return s.Account == account })]
		for name, used := range want {
			if !slices.ContainsFunc(scope.Quotas, func(q cloud.Quota) bool { return q.Name == name && q.Used == used && q.Limit != 0 }) {
				t.Errorf("%s should have used %d of %s: %+v", scope.AccountName, used, name, scope.Quotas)
			}
		}
	}
	mineUses := map[string]int{"instances": 0, "volumes": 1, "floating_ips": 1, "ports": 1}
	wantUsed(w.run(0, "status"), w.account, mineUses)
	wantText(t, w.run(1, "status", "--all-projects").stderr, "administrator")

	for name, value := range own.AdminEnv() {
		t.Setenv(name, value)
	}
	r := w.run(0, "status", "--all-projects", "--account", w.account)
	wantUsed(r, w.account, mineUses)
	wantUsed(r, neighbour.Account(), map[string]int{"instances": 1, "volumes": 0, "floating_ips": 0, "ports": 2})
	if m := r.model(theirs.uuid); m.Account != neighbour.Account() || m.Usage.Instances != 1 {
		t.Errorf("their model is %+v", m)
	}
}
