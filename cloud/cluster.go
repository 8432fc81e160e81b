package cloud

import "slices"

// The kinds that only a Kubernetes cluster has. Its persistent volumes are of the kind Volume.
// The ID of an object that is in a namespace is NAMESPACE/NAME.
const (
	Namespace          Kind = "namespace" // with all that is in it
	StatefulSet        Kind = "stateful-set"
	MutatingWebhook    Kind = "mutating-webhook"
	ValidatingWebhook  Kind = "validating-webhook"
	ClusterRole        Kind = "cluster-role"
	ClusterRoleBinding Kind = "cluster-role-binding"
	StorageClass       Kind = "storage-class"
	Definition         Kind = "crd" // a custom resource definition
	Secret             Kind = "secret"
	ServiceAccount     Kind = "service-account"
	NamespaceRole      Kind = "role"
	RoleBinding        Kind = "role-binding"
)

var clusterKinds = []Kind{Namespace, StatefulSet, MutatingWebhook, ValidatingWebhook, ClusterRole, ClusterRoleBinding,
	StorageClass, Definition, Secret, ServiceAccount, NamespaceRole, RoleBinding}

// OfCluster reports whether the kind is one that only a Kubernetes cluster has.
func (k Kind) OfCluster() bool { return slices.Contains(clusterKinds, k) }

// MachineKinds returns the kinds of the clouds that have machines, in the order of Kinds.
func MachineKinds() []Kind { return slices.DeleteFunc(Kinds(), Kind.OfCluster) }
