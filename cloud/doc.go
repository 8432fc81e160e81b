// Package cloud is the vocabulary that every cloud adapter speaks: resources,
// the links between them, the Provider interface and the classes of error.
// It knows nothing of Juju and imports none of its children.
package cloud
