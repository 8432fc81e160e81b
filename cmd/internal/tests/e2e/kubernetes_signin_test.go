package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
)

// forbiddenNetwork fails the test at any request.
type forbiddenNetwork struct{ t *testing.T }

func (n forbiddenNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	n.t.Errorf("%s was asked for", r.URL)
	return nil, http.ErrServerClosed
}

// withAnotherContext makes the current context that of a cluster which nothing may ask. It returns the token of the simulated one.
func (k *kube) withAnotherContext() (token string) {
	own := os.Getenv("KUBECONFIG")
	other := k.file("other", `{current-context: prod, contexts: [{name: prod, context: {cluster: prod}}], clusters: [{name: prod, cluster: {server: "https://127.0.0.1:1"}}]}`)
	k.t.Setenv("KUBECONFIG", other+string(filepath.ListSeparator)+own)
	k.host.Transport = byHost{cluster: k.sim.Transport(), rest: forbiddenNetwork{k.t}}
	_, token, _ = strings.Cut(check.Read(k.t, own), `"token": "`)
	token, _, _ = strings.Cut(token, `"`)
	return token
}

func (k *kube) writeStore(name, content string) {
	k.must(os.WriteFile(filepath.Join(os.Getenv("XDG_DATA_HOME"), "juju", name), []byte(content), 0o600))
}

func TestEachWayIntoAClusterPassesOverTheCurrentContext(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		snap := t.TempDir()
		k.must(os.Unsetenv("REAPER_CLOUD"))
		k.t.Setenv("SNAP_DATA", snap)
		k.must(os.MkdirAll(filepath.Join(snap, "microk8s", "credentials"), 0o700))
		k.must(os.WriteFile(filepath.Join(snap, "microk8s", "credentials", "client.config"), k.Kubeconfig("https://"+clusterAddress), 0o600))
		k.writeStore("clouds.yaml", "clouds: {k8s: {type: kubernetes, endpoint: 'https://"+clusterAddress+"'}}")
		k.writeStore("credentials.yaml", fmt.Sprintf(`credentials:
  k8s: {default-credential: own, own: {auth-type: oauth2, Token: %[1]q}, stale: {auth-type: oauth2, Token: stale-secret}}
  microk8s: {microk8s: {auth-type: oauth2, Token: %[1]q}}`, k.withAnotherContext()))
		k.juju.AddCloud("k8s", "kubernetes", "https://"+clusterAddress)
		k.live("bystander")

		r := k.run(1, killing("bystander", "--juju-credential", "k8s/stale", "--debug")...)
		if said := r.stdout + r.stderr; !strings.Contains(said, "Unauthorized") || strings.Contains(said, "stale-secret") {
			t.Errorf("a stale token gave %s", said)
		}
		wantText(t, k.run(1, killing("bystander", "--kube-context", "typo")...).stdout, "no context", "prod", "sim")
		k.wantNoChange()

		for i, flags := range [][]string{{"--kube-context", "sim"}, {"--juju-credential", "k8s/own"}, {"--juju-credential", "microk8s/microk8s"}, nil} {
			m := k.live(fmt.Sprint("shop", i))
			k.takes(m.All, func() { k.run(0, append(killing(m.Name), flags...)...) })
		}
		m := k.unrecorded("local").Add().Deploy("web")
		k.juju.AddCloud("microk8s", "kubernetes", "https://"+clusterAddress)
		k.juju.AddModel(plan.RecordedModel{UUID: k.model("local").uuid, Name: "local", Provider: "kubernetes", Cloud: "microk8s", Region: "localhost"})
		k.run(0, killing("local")...)
		if k.has(m) {
			t.Error("the model on MicroK8s is still there")
		}
	})
}

func TestABadKubeconfigChangesNothing(t *testing.T) {
	onKubernetes(t, func(k *kube) {
		k.live("shop")
		k.must(os.Unsetenv("REAPER_CLOUD"))
		k.t.Setenv("KUBECONFIG", k.file("config", "users: [{user: {token: "+fixture.SecretData))
		for _, args := range [][]string{killing("shop"), killing("shop", "--cloud", "kubernetes"), {"sweep", "--yes"}, {"doctor"}} {
			r := k.run(1, args...)
			if said := r.stdout + r.stderr; !strings.Contains(said, "set KUBECONFIG") || strings.Contains(said, fixture.SecretData) {
				t.Errorf("%s said %s", args, said)
			}
		}
		k.wantNoChange()
	})
}
