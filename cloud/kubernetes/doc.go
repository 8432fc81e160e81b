// Package kubernetes is the adapter for a Kubernetes cluster.
//
// A namespace stands for all that is in it. Of the rest, the adapter lists persistent volumes, webhooks and
// whatever has a label or an annotation of Juju's. It asks for metadata alone wherever that will
// do, and never for the data of a secret. Every change names the UID of the object that it means.
//
// On SIGTERM a unit's agent runs its stop hook if its StatefulSet still exists, and Kubernetes
// deletes a namespace's pods first. So the StatefulSets go first and leave their pods running,
// then the namespace, which bars new ones, and only then the pods.
package kubernetes
