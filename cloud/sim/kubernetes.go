package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Key names an object of a Cluster. Type is the plural in its address, such as "clusterroles".
type Key struct{ Type, Namespace, Name string }

func (k Key) String() string { return k.Type + " " + strings.TrimPrefix(k.Namespace+"/"+k.Name, "/") }

// Object has the fields of any type that matter to reaper, or to what the cluster does by itself.
type Object struct {
	Type string `json:"-"`
	// Group is that of a custom resource.
	Group    string `json:"-"`
	Meta     `json:"metadata"`
	Spec     Spec              `json:"spec,omitzero"`
	Status   Status            `json:"status,omitzero"`
	Webhooks []Webhook         `json:"webhooks,omitempty"`
	Data     map[string]string `json:"data,omitempty"`
	// Agent means that a pod runs a unit of Juju's, whose StatefulSet has this name.
	Agent string `json:"-"`

	// round is when Kubernetes next works on a deleted namespace.
	round time.Time
}

// Meta is an object's metadata. Put fills in what it lacks.
type Meta struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	UID         string            `json:"uid"`
	Version     string            `json:"resourceVersion"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Finalizers  []string          `json:"finalizers,omitempty"`
	Created     time.Time         `json:"creationTimestamp"`
	Deleted     time.Time         `json:"deletionTimestamp,omitzero"`
}

// Spec is that of a volume, a claim or a pod. A pod whose node is not there never ends by itself.
type Spec struct {
	Policy     string            `json:"persistentVolumeReclaimPolicy,omitempty"`
	Claim      ClaimRef          `json:"claimRef,omitzero"`
	Capacity   map[string]string `json:"capacity,omitempty"`
	CSI        CSI               `json:"csi,omitzero"`
	VolumeName string            `json:"volumeName,omitempty"`
	NodeName   string            `json:"nodeName,omitempty"`
}

// CSI is a volume's disk.
type CSI struct {
	Driver string `json:"driver"`
	Handle string `json:"volumeHandle"`
}

// ClaimRef is the claim that a volume is bound to.
type ClaimRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
}

// Status is that of a namespace, a volume or a node.
type Status struct {
	Phase      string      `json:"phase,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is one of a Status.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
}

// Webhook never answers. So one whose policy is "Fail" refuses each change within the namespace that it calls.
type Webhook struct {
	Policy string `json:"failurePolicy,omitempty"`
	Client struct {
		Service struct {
			Namespace string `json:"namespace,omitempty"`
		} `json:"service,omitzero"`
	} `json:"clientConfig"`
}

// Calling returns a webhook whose service is in a namespace.
func Calling(namespace, policy string) Webhook {
	webhook := Webhook{Policy: policy}
	webhook.Client.Service.Namespace = namespace
	return webhook
}

// Key returns the object's.
func (o Object) Key() Key { return Key{o.Type, o.Namespace, o.Name} }

func (o Object) clone() Object {
	o.Labels = maps.Clone(o.Labels)
	o.Annotations = maps.Clone(o.Annotations)
	o.Finalizers = slices.Clone(o.Finalizers)
	return o
}

// LiveNode is the node that a new Cluster has.
const LiveNode = "node-0"

// Cluster is the Kubernetes of a Cloud, with the controllers that delete things. Any object of the
// type "apiservices" is an API that is down. Options.DeleteTime, if set, is the pause between the
// rounds of work on a deleted namespace.
type Cluster struct {
	cloud   *Cloud
	objects map[Key]*Object
	// sorted holds the keys of each type, until one is added.
	sorted map[string][]Key
	// leaving holds what the controllers have work on.
	leaving map[Key]bool
	now     time.Time
	version int
	disks   map[string]bool
	hooks   []Key
	writes  []Write
}

// Write is a delete or a patch that a request carried out.
type Write struct {
	Key
	Method string
	// Guarded means that the request named the object's UID.
	Guarded bool
	Time    time.Time
}

func newCluster(c *Cloud) *Cluster {
	k := &Cluster{cloud: c, objects: map[Key]*Object{}, sorted: map[string][]Key{}, leaving: map[Key]bool{}, disks: map[string]bool{}, now: time.Now()}
	c.account = k.put(Object{Type: "namespaces", Meta: Meta{Name: "kube-system"}}).UID
	k.put(Object{Type: "nodes", Meta: Meta{Name: LiveNode}, Status: Status{Conditions: []Condition{{Type: "Ready", Status: "True"}}}})
	return k
}

// Cluster returns nil unless the cloud is "kubernetes".
func (c *Cloud) Cluster() *Cluster {
	cluster, _ := c.face.(*Cluster)
	return cluster
}

// Kubeconfig returns a file that points a client at the cluster, when that is served at baseURL.
func (k *Cluster) Kubeconfig(baseURL string) []byte {
	return fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "sim",
"contexts": [{"name": "sim", "context": {"cluster": "sim", "user": "sim"}}],
"clusters": [{"name": "sim", "cluster": {"server": %q}}], "users": [{"name": "sim", "user": {"token": %q}}]}
`, baseURL, k.cloud.opts.Token)
}

func (k *Cluster) locked(do func()) {
	k.cloud.mu.Lock()
	defer k.cloud.mu.Unlock()
	k.catchUp()
	do()
}

// Put adds an object, or replaces the one of its name, and returns it as it is stored.
func (k *Cluster) Put(o Object) (stored Object) {
	k.locked(func() { stored = k.put(o).clone() })
	return stored
}

func (k *Cluster) put(given Object) *Object {
	o := given.clone()
	o.UID = cmp.Or(o.UID, k.cloud.regions[0].newID(""))
	o.Created = cmp.Or(o.Created, k.now).Truncate(time.Second)
	switch o.Type {
	case "namespaces":
		o.Status.Phase = "Active"
	case "persistentvolumes":
		o.Status.Phase = cmp.Or(o.Status.Phase, "Bound")
		k.disks[o.Name] = true
	}
	k.objects[o.Key()] = &o
	delete(k.sorted, o.Type)
	k.touch(&o)
	return &o
}

// touch notes a change, which the controllers may have to act on.
func (k *Cluster) touch(o *Object) {
	k.version++
	o.Version = fmt.Sprint(k.version)
	if !o.Deleted.IsZero() || (o.Status.Phase == "Released" && o.Spec.Policy == "Delete") {
		k.leaving[o.Key()] = true
	}
}

// Get returns a copy of an object.
func (k *Cluster) Get(key Key) (o Object, exists bool) {
	k.locked(func() {
		if exists = k.objects[key] != nil; exists {
			o = k.objects[key].clone()
		}
	})
	return o, exists
}

// Update changes an object, if it exists. edit must not call the Cloud.
func (k *Cluster) Update(key Key, edit func(*Object)) {
	k.locked(func() {
		if o := k.objects[key]; o != nil {
			o.Annotations = maps.Collect(maps.All(o.Annotations))
			o.Labels = maps.Collect(maps.All(o.Labels))
			edit(o)
			k.touch(o)
		}
	})
}

// Delete is what kubectl delete does, by another hand than the client's.
func (k *Cluster) Delete(key Key) {
	k.locked(func() {
		if o := k.objects[key]; o != nil {
			k.startDelete(o, false, nil)
		}
	})
}

// Objects returns a copy of every object, in order.
func (k *Cluster) Objects() (all []Object) {
	k.locked(func() {
		for _, key := range slices.SortedFunc(maps.Keys(k.objects), compareKeys) {
			all = append(all, k.objects[key].clone())
		}
	})
	return all
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Hooks returns the pods whose agents have run their stop hook.
func (k *Cluster) Hooks() (pods []Key) {
	k.locked(func() { pods = slices.Clone(k.hooks) })
	return pods
}

// Disks returns the names of the volumes whose disks exist, even if the volume does not.
func (k *Cluster) Disks() (names []string) {
	k.locked(func() { names = slices.Sorted(maps.Keys(k.disks)) })
	return names
}

// Writes returns all that requests have done.
func (k *Cluster) Writes() (writes []Write) {
	k.locked(func() { writes = slices.Clone(k.writes) })
	return writes
}
