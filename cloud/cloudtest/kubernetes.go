package cloudtest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
)

// Cluster sets scenes in a Kubernetes cluster through its API, and reports the truth without the adapter.
// Its methods fail the test that made it. Objects are known by their paths in the API.
type Cluster struct {
	t      testing.TB
	client *http.Client
	base   string
	env    map[string]string
	// Prefix is in the name of each namespace and cluster-wide object of the test's.
	Prefix string
	// Vars are the lab's export lines, such as LAB_POD_LOGS.
	Vars map[string]string
}

// labEnv is from before any test isolated itself.
var labEnv = os.Environ()

// KubernetesScript runs lab/kubernetes, and returns the variables that it exports.
func KubernetesScript(t testing.TB, args ...string) map[string]string {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	command := exec.Command(filepath.Join(filepath.Dir(source), "lab", "kubernetes"), args...)
	var complaint strings.Builder
	command.Env = labEnv
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &complaint)
	}
	vars := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if export, found := strings.CutPrefix(strings.TrimSpace(line), "export "); found {
			name, value, _ := strings.Cut(export, "=")
			vars[name] = value
		}
	}
	return vars
}

// NewKubernetesLab returns the lab's cluster, with a prefix of its own. It skips the test unless LAB_TESTS is 1 or "kubernetes".
func NewKubernetesLab(t testing.TB) *Cluster {
	t.Helper()
	skipWithout(t, "kubernetes")
	return OpenKubernetesLab(t, fmt.Sprintf("test%06x-", rand.N(1<<24)))
}

// OpenKubernetesLab returns the lab's cluster. All that has the prefix is removed when the test ends.
func OpenKubernetesLab(t testing.TB, prefix string) *Cluster {
	t.Helper()
	vars := KubernetesScript(t, "env")
	c := &Cluster{t: t, base: vars["LAB_KUBERNETES_URL"], env: map[string]string{"KUBECONFIG": vars["KUBECONFIG"]}, Prefix: prefix, Vars: vars}
	admin, err := tls.LoadX509KeyPair(vars["LAB_KUBERNETES_CERT"], vars["LAB_KUBERNETES_KEY"])
	c.must(err)
	authority, err := os.ReadFile(vars["LAB_KUBERNETES_CA"])
	c.must(err)
	config := &tls.Config{Certificates: []tls.Certificate{admin}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authority)
	c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: config}, Timeout: scenePatience}
	t.Cleanup(func() { c.Clear(prefix) })
	return c
}

func (c *Cluster) must(err error) {
	if c.t.Helper(); err != nil {
		c.t.Fatal(err)
	}
}

// Env points a client at the cluster, as an administrator.
func (c *Cluster) Env() map[string]string { return c.env }

// Account is the UID of kube-system.
func (c *Cluster) Account() string {
	system, _ := c.Get("/api/v1/namespaces/kube-system")
	return system.Metadata.UID
}

// Object is what the tests read of an object of any kind.
type Object struct {
	APIVersion, Kind string
	Metadata         struct {
		Name, Namespace, UID, ResourceVersion, DeletionTimestamp string
		Labels, Annotations                                      map[string]string
		Finalizers                                               []string
	}
	Spec struct {
		VolumeName, PersistentVolumeReclaimPolicy string
		// ClaimRef is a volume's claim, and ParentRef the service of an IP address.
		ClaimRef, ParentRef struct{ Namespace string }
	}
	Status struct{ Phase string }
}

// send returns false for a 404.
func (c *Cluster) send(method, address, body string) (reply []byte, found bool) {
	c.t.Helper()
	request, err := http.NewRequest(method, c.base+address, strings.NewReader(body))
	c.must(err)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	c.must(err)
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	c.must(err)
	found = response.StatusCode != http.StatusNotFound
	if found && response.StatusCode >= http.StatusMultipleChoices {
		c.t.Fatalf("%s %s: %s", method, address, reply)
	}
	return reply, found
}

func readFrom[T any](c *Cluster, address string) (reply T, found bool) {
	c.t.Helper()
	data, found := c.send(http.MethodGet, address, "")
	if found {
		c.must(json.Unmarshal(data, &reply))
	}
	return reply, found
}

// Get reads an object.
func (c *Cluster) Get(address string) (Object, bool) { return readFrom[Object](c, address) }

func groupRoot(groupVersion string) string {
	if groupVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + groupVersion
}

func (o Object) addressIn(root, plural string) string {
	if o.Metadata.Namespace != "" {
		root += "/namespaces/" + o.Metadata.Namespace
	}
	return root + "/" + plural + "/" + o.Metadata.Name
}

// Create makes an object from its JSON, and returns its path. It waits for a type that was defined just now.
func (c *Cluster) Create(manifest string) string {
	c.t.Helper()
	var o Object
	c.must(json.Unmarshal([]byte(manifest), &o))
	plural := strings.ToLower(o.Kind) + "s"
	if strings.HasSuffix(o.Kind, "s") {
		plural = strings.ToLower(o.Kind) + "es"
	}
	address := o.addressIn(groupRoot(o.APIVersion), plural)
	c.Await(address+" is made", func() bool {
		_, made := c.send(http.MethodPost, path.Dir(address), manifest)
		return made
	})
	return address
}

// Patch merges JSON into an object, if that exists.
func (c *Cluster) Patch(address, patch string) { c.send(http.MethodPatch, address, patch) }

// Delete asks for an object to go, if it exists.
func (c *Cluster) Delete(address string) { c.send(http.MethodDelete, address, "") }

// Await ends the test if something does not come to hold.
func (c *Cluster) Await(what string, holds func() bool) {
	c.t.Helper()
	await(c.t, what, holds)
}

// Everything returns each object of each type that the server has, by its path. It leaves out those that change by the clock.
func (c *Cluster) Everything() map[string]Object {
	c.t.Helper()
	groups, _ := readFrom[struct {
		Groups []struct{ PreferredVersion struct{ GroupVersion string } }
	}](c, "/apis")
	roots := []string{groupRoot("v1")}
	for _, group := range groups.Groups {
		roots = append(roots, groupRoot(group.PreferredVersion.GroupVersion))
	}
	all := map[string]Object{}
	for _, root := range roots {
		types, _ := readFrom[struct {
			Resources []struct {
				Name  string
				Verbs []string
			}
		}](c, root)
		for _, t := range types.Resources {
			if !slices.Contains(t.Verbs, "delete") || t.Name == "events" || t.Name == "leases" {
				continue
			}
			list, _ := readFrom[struct{ Items []Object }](c, root+"/"+t.Name)
			for _, o := range list.Items {
				all[o.addressIn(root, t.Name)] = o
			}
		}
	}
	return all
}

// Versions returns the UID and the version of Everything, to tell whether anything has changed.
func (c *Cluster) Versions() map[string]string {
	c.t.Helper()
	versions := map[string]string{}
	for address, o := range c.Everything() {
		versions[address] = o.Metadata.UID + " at " + o.Metadata.ResourceVersion
	}
	return versions
}

// Clear removes, by force, all that has a word in its name or in that of its namespace. It does not wait.
func (c *Cluster) Clear(word string) {
	c.t.Helper()
	for address, o := range c.Everything() {
		if strings.Contains(o.Spec.ClaimRef.Namespace, word) {
			c.Patch(address, `{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`)
			continue // it follows its claim
		}
		if !strings.Contains(address, word) {
			continue
		}
		if len(o.Metadata.Finalizers) > 0 {
			c.Patch(address, `{"metadata": {"finalizers": []}}`)
		}
		c.send(http.MethodDelete, address, `{"gracePeriodSeconds": 0}`)
	}
}

// SimCluster returns the cluster of a simulated cloud. That tells no list of its types, so Everything finds nothing.
func SimCluster(t testing.TB, simulated *sim.Cloud) *Cluster {
	const closedPort = "https://127.0.0.1:1"
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	c := &Cluster{t: t, base: closedPort, client: &http.Client{Transport: simulated.Transport()}, env: map[string]string{"KUBECONFIG": kubeconfig}, Prefix: "test-"}
	c.must(os.WriteFile(kubeconfig, simulated.Cluster().Kubeconfig(closedPort), 0o600))
	return c
}
