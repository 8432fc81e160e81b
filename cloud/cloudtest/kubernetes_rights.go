package cloudtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"go.yaml.in/yaml/v3"
)

// Rule is one of a cluster role's.
type Rule struct {
	Groups    []string `yaml:"apiGroups" json:"apiGroups"`
	Resources []string `yaml:"resources" json:"resources"`
	Verbs     []string `yaml:"verbs" json:"verbs"`
}

// ShippedRules returns the rules of the named cluster roles of docs/deploy.
func ShippedRules(t testing.TB, roles ...string) (rules []Rule) {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	shipped := map[string][]Rule{}
	for _, name := range []string{"kubernetes-read.yaml", "kubernetes-delete.yaml"} {
		file, err := os.Open(filepath.Join(filepath.Dir(source), "..", "..", "docs", "deploy", name))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for decoder := yaml.NewDecoder(file); ; {
			var role struct {
				Metadata struct{ Name string }
				Rules    []Rule
			}
			if err := decoder.Decode(&role); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			shipped[role.Metadata.Name] = role.Rules
		}
	}
	for _, role := range roles {
		if len(shipped[role]) == 0 {
			t.Fatalf("docs/deploy has no role %s", role)
		}
		rules = append(rules, shipped[role]...)
	}
	return rules
}

// Kubeconfig makes an account on the lab that has only these rights, and returns the path of its file.
func (c *Cluster) Kubeconfig(name string, rules []Rule) string {
	c.t.Helper()
	name = c.Prefix + name
	encoded, err := json.Marshal(rules)
	c.must(err)
	c.Create(fmt.Sprintf(`{"apiVersion": %q, "kind": "ClusterRole", "metadata": {"name": %q}, "rules": %s}`, rbacVersion, name, encoded))
	c.Create(fmt.Sprintf(`{"apiVersion": %q, "kind": "ClusterRoleBinding", "metadata": {"name": %q}, "roleRef": {"kind": "ClusterRole", "name": %[2]q},
		"subjects": [{"kind": "ServiceAccount", "namespace": "lab-accounts", "name": %[2]q}]}`, rbacVersion, name))
	path := KubernetesScript(c.t, "account", name)["KUBECONFIG"]
	c.t.Cleanup(func() { os.Remove(path) })
	return path
}
