package kubernetes

import (
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// object has the fields that reaper reads, of any kind.
type object struct {
	meta `json:"metadata"`
	Spec struct {
		// Of a persistent volume.
		Policy string `json:"persistentVolumeReclaimPolicy"`
		Claim  struct {
			Namespace, Name, UID string
		} `json:"claimRef"`
		Capacity struct{ Storage string }              `json:"capacity"`
		CSI      struct{ Driver, VolumeHandle string } `json:"csi"`
		// Of a claim, and of a pod.
		VolumeName string `json:"volumeName"`
		NodeName   string `json:"nodeName"`
	} `json:"spec"`
	Status struct {
		Phase, Message string
		Conditions     []struct{ Type, Status, Message string }
	} `json:"status"`
	Webhooks []struct {
		ClientConfig struct {
			Service struct{ Namespace string }
		}
	} `json:"webhooks"`
}

type meta struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace"`
	UID         string            `json:"uid"`
	Version     string            `json:"resourceVersion"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Finalizers  []string          `json:"finalizers"`
	Created     time.Time         `json:"creationTimestamp"`
	// Deleted is when it was asked to go. For a pod, it is when its grace ends.
	Deleted time.Time `json:"deletionTimestamp"`
}

// condition returns the message of a condition, and whether that holds.
func (o *object) condition(name string) (message string, holds bool) {
	for _, c := range o.Status.Conditions {
		if c.Type == name && c.Status == "True" {
			return c.Message, true
		}
	}
	return "", false
}

// collection is one type of object in the API.
type collection struct {
	// groupVersion is "v1", or "apps/v1" or the like.
	groupVersion, plural string
}

const rbac = "rbac.authorization.k8s.io/v1"

var (
	namespaces   = collection{"v1", "namespaces"}
	volumes      = collection{"v1", "persistentvolumes"}
	statefulSets = collection{"apps/v1", "statefulsets"}
	claims       = collection{"v1", "persistentvolumeclaims"}
	pods         = collection{"v1", "pods"}
	nodes        = collection{"v1", "nodes"}
)

var collections = map[cloud.Kind]collection{
	cloud.Namespace: namespaces, cloud.Volume: volumes, cloud.StatefulSet: statefulSets,

	cloud.MutatingWebhook:    {"admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations"},
	cloud.ValidatingWebhook:  {"admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"},
	cloud.ClusterRole:        {rbac, "clusterroles"},
	cloud.ClusterRoleBinding: {rbac, "clusterrolebindings"},
	cloud.StorageClass:       {"storage.k8s.io/v1", "storageclasses"},
	cloud.Definition:         {"apiextensions.k8s.io/v1", "customresourcedefinitions"},
	cloud.Secret:             {"v1", "secrets"},
	cloud.ServiceAccount:     {"v1", "serviceaccounts"},
	cloud.NamespaceRole:      {rbac, "roles"},
	cloud.RoleBinding:        {rbac, "rolebindings"},
}

// group is empty for Kubernetes' core types.
func (c collection) group() string {
	if group, _, found := strings.Cut(c.groupVersion, "/"); found {
		return group
	}
	return ""
}

// in returns the address of the list in a namespace or, with none, in the whole cluster.
func (c collection) in(namespace string) string {
	address := "/api/" + c.groupVersion
	if c.group() != "" {
		address = "/apis/" + c.groupVersion
	}
	if namespace != "" {
		address += "/namespaces/" + namespace
	}
	return address + "/" + c.plural
}

func (c collection) at(namespace, name string) string { return c.in(namespace) + "/" + name }

func addressOf(ref cloud.Ref) string {
	if namespace, name, found := strings.Cut(ref.ID, "/"); found {
		return collections[ref.Kind].at(namespace, name)
	}
	return collections[ref.Kind].at("", ref.ID)
}

// resource returns what all kinds have in common.
func (o *object) resource(kind cloud.Kind) cloud.Resource {
	r := cloud.Resource{Kind: kind, ID: o.Name, Name: o.Name, Serial: o.UID, Created: o.Created, State: cloud.Ready, Lock: cloud.Unlocked,
		Labels: o.Labels, Tags: withoutCopies(kind, o.Annotations), CopySign: o.signOfCopy()}
	if o.Namespace != "" {
		r.ID = o.Namespace + "/" + o.Name
	}
	if !o.Deleted.IsZero() {
		r.State = cloud.Deleting
		r.Status = "Terminating"
	}
	return r
}

func (o *object) signOfCopy() string {
	if restore := o.Labels["velero.io/restore-name"]; restore != "" {
		return "Velero restored it, as " + restore
	}
	return ""
}

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	leftOut     = "(left out)"

	longestAnnotation = 256
	longestOfASecret  = 63
)

// withoutCopies blanks each annotation that may be a copy of the object, as kubectl and other
// tools keep one there: that of a secret holds its data. The key stays, since it may protect.
func withoutCopies(kind cloud.Kind, annotations map[string]string) map[string]string {
	longest := longestAnnotation
	if kind == cloud.Secret {
		longest = longestOfASecret
	}
	for key, value := range annotations {
		mayBeCopy := key == lastApplied || len(value) > longest || strings.ContainsAny(value, "{\n")
		if mayBeCopy && !strings.HasPrefix(key, "reaper-") {
			annotations[key] = leftOut
		}
	}
	return annotations
}

// isMarked reports whether Juju has put a label or an annotation on the object.
func (m *meta) isMarked() bool { return namesJuju(m.Labels) || namesJuju(m.Annotations) }

// runsUnits reports whether a StatefulSet is an application's: Juju annotates those, and only labels what a
// workload makes. Such a one runs no hook, and its operator would make it again, so it goes with its namespace.
func (m *meta) runsUnits() bool { return namesJuju(m.Annotations) }

func namesJuju(marks map[string]string) bool {
	for key := range marks {
		if strings.Contains(key, "juju") {
			return true
		}
	}
	return false
}

func applicationsAmong(sets []*object) []*object {
	return slices.DeleteFunc(sets, func(o *object) bool { return !o.runsUnits() })
}

func namespaceRef(name string) cloud.Ref { return cloud.Ref{Kind: cloud.Namespace, ID: name} }
