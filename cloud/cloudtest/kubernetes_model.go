package cloudtest

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	rbacVersion    = "rbac.authorization.k8s.io/v1"
	webhookVersion = "admissionregistration.k8s.io/v1"
	podSpec        = `"serviceAccountName": "web", "containers": [{"name": "charm", "image": "none"}]`
	// SecretText is the content of each staged secret.
	SecretText = "staged-secret-content"
)

// ClusterModel is what Juju 3.6 makes for a model with the one application "web".
type ClusterModel struct {
	c          *Cluster
	Name, UUID string
	// Paths holds the path of each object that an adapter lists, by what it calls that.
	Paths map[cloud.Ref]string
}

type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Finalizers  []string          `json:"finalizers,omitempty"`
}

// make creates an object. fields are in JSON, without their braces.
func (c *Cluster) make(version, kind string, meta metadata, fields ...string) string {
	c.t.Helper()
	encoded, err := json.Marshal(meta)
	c.must(err)
	head := fmt.Sprintf(`"apiVersion": %q, "kind": %q, "metadata": %s`, version, kind, encoded)
	return c.Create("{" + strings.Join(append([]string{head}, fields...), ", ") + "}")
}

func (m *ClusterModel) add(as cloud.Kind, version, kind string, meta metadata, fields ...string) cloud.Ref {
	m.c.t.Helper()
	ref := cloud.Ref{Kind: as, ID: path.Join(meta.Namespace, meta.Name)}
	m.Paths[ref] = m.c.make(version, kind, meta, fields...)
	return ref
}

// Namespace returns what an adapter calls the model's.
func (m *ClusterModel) Namespace() cloud.Ref { return cloud.Ref{Kind: cloud.Namespace, ID: m.Name} }

func (m *ClusterModel) labels() map[string]string {
	return map[string]string{"model.juju.is/id": m.UUID, "model.juju.is/name": m.Name}
}

// AddModel stages a model of a controller. Its name gets the Prefix.
func (c *Cluster) AddModel(name, uuid, controller string) *ClusterModel {
	c.t.Helper()
	name = c.Prefix + name
	m := &ClusterModel{c: c, Name: name, UUID: uuid, Paths: map[cloud.Ref]string{}}
	signed := map[string]string{"model.juju.is/id": uuid, "controller.juju.is/id": controller}
	m.add(cloud.Namespace, "v1", "Namespace", metadata{Name: name, Labels: m.labels(), Annotations: signed})
	c.make("v1", "ServiceAccount", metadata{Name: "web", Namespace: name})
	c.make("v1", "Pod", metadata{Name: "job", Namespace: name}, `"spec": {`+podSpec+`}`)
	m.add(cloud.StatefulSet, "apps/v1", "StatefulSet", metadata{Name: "web", Namespace: name, Annotations: signed},
		`"spec": {"replicas": 0, "selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}}, "spec": {`+podSpec+`}}}`)
	for _, meta := range []metadata{
		{Name: name + "-web", Labels: map[string]string{"app.kubernetes.io/managed-by": "juju", "app.kubernetes.io/name": "web"}, Annotations: signed},
		{Name: name + "-modeloperator", Labels: map[string]string{"app.kubernetes.io/managed-by": "juju", "operator.juju.is/name": "modeloperator"}},
	} {
		m.add(cloud.ClusterRole, rbacVersion, "ClusterRole", meta)
		m.add(cloud.ClusterRoleBinding, rbacVersion, "ClusterRoleBinding", meta, fmt.Sprintf(`"roleRef": {"kind": "ClusterRole", "name": %q}`, meta.Name))
	}
	m.add(cloud.StorageClass, "storage.k8s.io/v1", "StorageClass", metadata{Name: name + "-fast", Labels: m.labels()}, `"provisioner": "example.com/none"`)
	m.addWebhook(cloud.MutatingWebhook, "MutatingWebhookConfiguration", "juju-model-admission-"+name)
	return m
}

// addWebhook adds one that has no rules, and so is never called.
func (m *ClusterModel) addWebhook(as cloud.Kind, kind, name string) {
	m.add(as, webhookVersion, kind, metadata{Name: name, Labels: m.labels()}, fmt.Sprintf(`"webhooks": [{"name": "admission.juju.is",
		"failurePolicy": "Ignore", "sideEffects": "None", "admissionReviewVersions": ["v1"], "clientConfig": {"service": {"name": "modeloperator", "namespace": %q}}}]`, m.Name))
}

// AddVolume binds a claim to a volume of 2 GiB, whose reclaim policy is "Delete" or "Retain".
func (m *ClusterModel) AddVolume(claim, policy string) cloud.Ref {
	c, name := m.c, m.Name+"-"+claim
	c.t.Helper()
	const access = `"accessModes": ["ReadWriteOnce"], "storageClassName": ""`
	address := c.make("v1", "PersistentVolumeClaim", metadata{Name: claim, Namespace: m.Name},
		fmt.Sprintf(`"spec": {%s, "volumeName": %q, "resources": {"requests": {"storage": "2Gi"}}}`, access, name))
	made, _ := c.Get(address)
	ref := m.add(cloud.Volume, "v1", "PersistentVolume", metadata{Name: name}, fmt.Sprintf(`"spec": {%s, "capacity": {"storage": "2Gi"}, "hostPath": {"path": "/tmp/%s"},
		"persistentVolumeReclaimPolicy": %q, "claimRef": {"namespace": %q, "name": %q, "uid": %q}}`, access, name, policy, m.Name, claim, made.Metadata.UID))
	c.Await(name+" is bound", func() bool {
		if claimed, _ := c.Get(address); claimed.Status.Phase != "Pending" {
			return true
		}
		// Unless the claim changes, Kubernetes looks at it again only after 15 s.
		c.Patch(address, fmt.Sprintf(`{"metadata": {"annotations": {"nudged": "%d"}}}`, time.Now().UnixNano()))
		return false
	})
	return ref
}

// AddBackend makes the namespace of a shared secret backend, and returns its name.
func (c *Cluster) AddBackend() string {
	return path.Base(c.make("v1", "Namespace", metadata{Name: c.Prefix + "vault"}))
}

// AddSecret stores one in a backend as kubectl apply would, with the account and the rights that read it.
func (m *ClusterModel) AddSecret(backend string) {
	meta := metadata{Name: m.Name, Namespace: backend, Labels: map[string]string{"secrets.juju.is/model-id": m.UUID}}
	m.add(cloud.ServiceAccount, "v1", "ServiceAccount", meta)
	m.add(cloud.NamespaceRole, rbacVersion, "Role", meta)
	m.add(cloud.RoleBinding, rbacVersion, "RoleBinding", meta, fmt.Sprintf(`"roleRef": {"kind": "Role", "name": %q}`, m.Name))
	content := fmt.Sprintf(`"stringData": {"key": %q}`, SecretText)
	meta.Annotations = map[string]string{"kubectl.kubernetes.io/last-applied-configuration": "{" + content + "}"}
	m.add(cloud.Secret, "v1", "Secret", meta, content)
}

func (c *Cluster) widgetGroup() string { return c.Prefix + "shared.example.com" }

// DefineWidgets adds a custom resource definition with these labels, and returns its path.
func (c *Cluster) DefineWidgets(labels map[string]string) string {
	return c.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", metadata{Name: "widgets." + c.widgetGroup(), Labels: labels},
		fmt.Sprintf(`"spec": {"group": %q, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
			"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}`, c.widgetGroup()))
}

// AddHeldWidget adds one with the finalizer of an operator that is dead, and returns its path.
func (c *Cluster) AddHeldWidget(namespace string) string {
	return c.make(c.widgetGroup()+"/v1", "Widget", metadata{Name: "held", Namespace: namespace, Finalizers: []string{"example.com/dead"}})
}

// AddStrandedPod adds one whose node will never report its end, and returns its path. It runs as the account "web".
func (c *Cluster) AddStrandedPod(namespace string) string {
	return c.make("v1", "Pod", metadata{Name: "stranded", Namespace: namespace}, `"spec": {"nodeName": "dead", `+podSpec+`}`)
}
