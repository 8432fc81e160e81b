package kubernetes

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func connectOne(t *testing.T, opts Options) cloud.Provider {
	t.Helper()
	providers, err := Connect(t.Context(), opts)
	if err != nil || len(providers) != 1 {
		t.Fatalf("Connect = %d providers, %v", len(providers), err)
	}
	return providers[0]
}

// rightsUsed notes each request as RBAC sees it, such as "list apps/statefulsets".
type rightsUsed struct {
	http.RoundTripper
	mu   sync.Mutex
	used map[string]bool
}

func (u *rightsUsed) RoundTrip(r *http.Request) (*http.Response, error) {
	words := strings.Split(strings.Replace(r.URL.Path, "/api/", "/apis//", 1), "/")[1:]
	if len(words) > 3 && r.Method != http.MethodPost { // anyone may ask for versions, and about their own rights
		group, rest := words[1], words[3:]
		if len(rest) > 2 {
			rest = rest[2:]
		}
		verb := strings.ToLower(r.Method)
		if len(rest) == 1 {
			verb = "list"
		}
		u.mu.Lock()
		u.used[verb+" "+group+"/"+rest[0]] = true
		u.mu.Unlock()
	}
	return u.RoundTripper.RoundTrip(r)
}

// The contract makes every kind of request, so it also shows that the shipped roles have no right to spare.
func TestContract(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		simulated := sim.New(sim.Options{Cloud: "kubernetes"})
		rights := &rightsUsed{RoundTripper: simulated.Transport(), used: map[string]bool{}}
		cloudtest.ClusterContract(t, cloudtest.SimCluster(t, simulated), func(t *testing.T) cloud.Provider { return connectOne(t, Options{Transport: rights}) })

		want := []string{"list /services", "list test-shared.example.com/widgets", "patch test-shared.example.com/widgets"} // by reaper-finalizers
		for _, rule := range cloudtest.ShippedRules(t, "reaper-read", "reaper-delete") {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					want = append(want, verb+" "+rule.Groups[0]+"/"+resource)
				}
			}
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(maps.Keys(rights.used))); diff != "" {
			t.Errorf("rights (-shipped +used):\n%s", diff)
		}
	})
}

func TestLabContract(t *testing.T) {
	lab := cloudtest.NewKubernetesLab(t)
	kubeconfig := lab.Kubeconfig("reaper", cloudtest.ShippedRules(t, "reaper-read", "reaper-delete", "reaper-finalizers"))
	cloudtest.ClusterContract(t, lab, func(t *testing.T) cloud.Provider {
		t.Setenv("KUBECONFIG", kubeconfig)
		return connectOne(t, Options{})
	})
}
