package cloud

import (
	"maps"
	"regexp"
	"slices"
	"time"
)

// Kind is a type of resource. The values appear in JSON output.
type Kind string

// The kinds of resource.
const (
	Instance      Kind = "instance"
	Volume        Kind = "volume"
	Port          Kind = "port" // a Neutron port or an EC2 network interface
	SecurityGroup Kind = "security-group"
	Address       Kind = "address" // a floating or elastic IP
	Snapshot      Kind = "snapshot"
	Trunk         Kind = "trunk"
	Profile       Kind = "profile" // LXD's
)

// Kinds returns every kind, in the order that reports use.
func Kinds() []Kind {
	return slices.Concat([]Kind{Instance, Volume, Port, SecurityGroup, Address, Snapshot, Trunk, Profile}, clusterKinds, workloadKinds)
}

// Ref names a resource within one Scope.
type Ref struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
}

func (r Ref) String() string { return string(r.Kind) + " " + r.ID }

// Resource is something that exists in a cloud. A terminated or deleted thing
// is never a Resource. All of its text is untrusted.
type Resource struct {
	Kind Kind
	ID   string
	// Serial tells apart resources that have had the same ID, where that is a name.
	Serial string
	// Name is the Name tag on EC2, except that a group has its group name.
	// An address with no name has its IP.
	Name        string
	Description string
	// Tags holds EC2 tags, Kubernetes' annotations, Nova and Cinder metadata, and Nova's and Neutron's
	// string tags split at the first "=". An empty value differs from no key.
	// A key that has several values has them all, joined by commas.
	Tags map[string]string
	// Labels are tags that can protect it, and cannot select it: Kubernetes'
	// labels, and those that an LXD instance has from its profiles.
	Labels map[string]string
	// Status is the cloud's own word, for display. Decisions use State.
	Status string
	State  State
	// Created is zero when the cloud does not say. A restart does not renew it.
	Created time.Time
	Size    Size
	// Creator is the id of the cloud's user who made it, if the cloud says. It proves nothing.
	Creator string
	// Image is what an instance was launched from: an id, FromVolume, or empty if the cloud does not say.
	Image string
	// IPs are an instance's addresses, private and public.
	IPs  []string
	Lock Lock
	// Manager is set when the cloud or one of its services owns the resource
	// (a router's port, a requester-managed interface, a default group), and
	// says who. Such a resource is never changed.
	Manager string
	// CopySign is set when the cloud shows that the resource is a copy, clone
	// or restore of another, whose tags it may bear. It says what shows that.
	CopySign string
	// DataDisk is set for a volume that is attached, and not as the root device.
	DataDisk bool
	Links    []Link
	// Snapshots counts the snapshots or backups that die with it and are no Resource themselves.
	Snapshots int
	// SharedWith names the other regions of the same sign-in that have this very
	// resource too. Only one of them lists it.
	SharedWith []string
	// Remedies are the ways out of the present State, gentlest first.
	Remedies []Remedy
	// Obstacle is what holds up its delete, and no remedy removes.
	Obstacle Obstacle
	// Retained means that a volume is meant to outlive what claims it.
	Retained bool
	// Disk names what a persistent volume stands for, which another may too. It is empty if that is not known.
	Disk string
	// Contents is filled for the workload's kinds only.
	Contents Contents
}

// Obstacle says why a delete does not finish, and for how long that may yet pass by itself.
type Obstacle struct {
	Why      string
	Patience time.Duration
}

// FromVolume is the Image of a Nova server that boots from a volume.
const FromVolume = "a volume"

// RootDevice matches the names under which Nova and EC2 attach a root disk.
var RootDevice = regexp.MustCompile(`^(/dev/)?(s|h|v|xv)da1?$`)

// Ref returns the resource's kind and id.
func (r Resource) Ref() Ref { return Ref{Kind: r.Kind, ID: r.ID} }

// Size is what a resource takes from a quota. An instance's DiskGiB counts
// only disk that is not listed as a Volume.
type Size struct {
	VCPUs   int `json:"vcpus,omitempty"`
	RAMMiB  int `json:"ram_mib,omitempty"`
	DiskGiB int `json:"disk_gib,omitempty"`
}

// State is a resource's status in words that hold on every cloud.
type State int

const (
	// UnknownState is the zero value, and stands for a status word that reaper does not know.
	UnknownState State = iota
	// Ready is a running instance, or anything else in a settled state. A
	// volume that is in use is Ready: its links say what it waits for.
	Ready
	// Starting is an instance that is being built. It can be deleted.
	Starting
	// Down is an instance that is stopped, paused, shelved or in error.
	Down
	// Busy refuses a delete for now, as a volume does while it is created,
	// attached or detached, or after a delete has failed. Never an instance.
	Busy
	// Deleting has had a delete accepted, and is not gone yet.
	Deleting
	// SoftDeleted is hidden from listings, yet still holds what it used.
	SoftDeleted
)

// Leaving reports whether a delete has been accepted.
func (s State) Leaving() bool { return s == Deleting || s == SoftDeleted }

// Lock tells whether a Nova lock, or EC2's or LXD's protection against deletion, is set.
type Lock int

// The states of a lock. LockUnread asks for Provider.ReadLocks. What cannot be locked is Unlocked.
const (
	LockUnread Lock = iota
	Unlocked
	Locked
)

// Link ties the resource that holds it to another.
type Link struct {
	Type LinkType
	To   Ref
	// ID is the cloud's id for the link itself, where it has one: an
	// attachment, an association or a rule.
	ID string
	// Command is a shell command that would undo a RuleNames or LosesRule link.
	Command string
}

// LinkType says what a link means for ownership and for the order of deletes.
// The zero value is a link of unknown meaning, which keeps both ends.
type LinkType int

const (
	// AttachedTo runs from a volume, port or profile to an instance that it outlives,
	// and says nothing of who owns it.
	AttachedTo LinkType = iota + 1
	// BoundTo runs from a Neutron port to its server. The cloud may or may not
	// delete the port with the server; nothing tells beforehand.
	BoundTo
	// DiesWith runs from a delete-on-termination volume or port to its instance.
	DiesWith
	// TakesAlong is DiesWith as the instance tells it, so that it is known even
	// when the other kind cannot be listed.
	TakesAlong
	// MemberOf runs from a port, an instance or a balancer to a group that it keeps alive.
	MemberOf
	// RuleNames runs from a group to another group that one of its rules keeps
	// alive. Where the cloud would delete such rules by itself, the link is LosesRule.
	RuleNames
	// AssociatedWith runs from an address to its port.
	AssociatedWith
	// CopyOf runs from a snapshot to a volume that can be deleted before it.
	CopyOf
	// Pins runs from a snapshot to a volume that cannot be deleted before it.
	Pins
	// ParentPort runs from a trunk to the port that carries it.
	ParentPort
	// SubPort runs from a trunk to a port that it keeps alive.
	SubPort
	// PartOf runs from a target group, or a port that a balancer made, to that balancer.
	PartOf
	// ListensOn runs from a balancer to its VIP port or an Elastic IP.
	ListensOn
	// Uses runs from an instance to its profile, and from a profile to its role.
	Uses
	// LosesRule runs from a group to another whose delete would take along one of its rules.
	LosesRule
	// Inside runs from an object to its namespace, which would take it along.
	Inside
	// ClaimedIn runs from a persistent volume to the namespace of its claim, which it follows unless it is Retained.
	ClaimedIn
	// Calls runs from a webhook to the namespace of a service that it calls. For a URL, the ID is empty.
	Calls
	// Precedes runs from a cluster-wide object to a namespace that must outlast it.
	Precedes
)

// Linked returns the far ends of the resource's links of the given types.
func (r Resource) Linked(types ...LinkType) []Ref {
	var refs []Ref
	for _, link := range r.Links {
		if slices.Contains(types, link.Type) {
			refs = append(refs, link.To)
		}
	}
	return refs
}

// UnlistedInstances returns, sorted, the ids of the instances that a link names
// and that are not among the resources.
func UnlistedInstances(resources []Resource) []string {
	named := map[string]bool{}
	for _, r := range resources {
		for _, link := range r.Links {
			if link.To.Kind == Instance {
				named[link.To.ID] = true
			}
		}
	}
	for _, r := range resources {
		if r.Kind == Instance {
			delete(named, r.ID)
		}
	}
	return slices.Sorted(maps.Keys(named))
}
