package cloud

import (
	"context"
	"time"
)

// Provider is one region of one project or account. It is safe for concurrent
// use, bounds every request in time, paces itself, and repeats a read that fails in
// a way that may pass a few times before it returns an *Error. It repeats no change.
type Provider interface {
	Scope() Scope

	// Inventory lists everything in the scope, bar the kinds that are OfWorkload.
	// An instance that a link names but the listing omits is asked for by id. So
	// unless Unread has Instance, a link to an instance that is not in the result
	// names one that is gone.
	Inventory(ctx context.Context) Inventory

	// Observe reads resources of one kind again, by id, in as few calls as it
	// can. An id is left out of the result only on positive proof that it is
	// gone; without such proof for every id, Observe fails. A link to an
	// instance may come back as AttachedTo where Inventory said DiesWith.
	Observe(ctx context.Context, kind Kind, ids []string) (map[string]Resource, error)

	// ReadLocks resolves LockUnread for the given instances. One whose lock
	// cannot be read is left out, and the error says why. Unless it is to
	// be thorough, it passes over a second protection that takes a call of its own.
	ReadLocks(ctx context.Context, ids []string, thorough bool) (map[string]Lock, error)

	// BatchSize is how many resources of the kind one Delete call may name.
	BatchSize(kind Kind) int

	// Delete asks for resources of one kind to be deleted, and returns one
	// error for each: nil means accepted, not gone. It never cascades, forces
	// or detaches, and it checks a lock only where the cloud would do so too late.
	Delete(ctx context.Context, batch []Deletion) []error

	// Apply makes one change other than a plain delete.
	Apply(ctx context.Context, r Resource, change Change) error

	// Quotas returns the limits that the cloud tells, which may be none.
	Quotas(ctx context.Context) ([]Quota, error)

	// Diagnose finds out what the credentials may delete, changing nothing.
	Diagnose(ctx context.Context) Diagnosis
}

// Synchronous is a Provider whose Delete does the work before it returns. So a
// call takes long, and its effect can be read at once.
type Synchronous interface {
	// DeletesAtOnce is how many Delete calls for a kind are best in flight.
	DeletesAtOnce(kind Kind) int
}

// Neighbourly is a Provider whose scope is a default that nobody need have chosen.
type Neighbourly interface {
	// Neighbours returns each scope that the same sign-in can see.
	Neighbours(ctx context.Context) ([]Provider, error)
}

// Directory is a Provider whose resources have a Creator.
type Directory interface {
	// UserNames returns the names of those users that the credentials may know.
	UserNames(ctx context.Context, ids []string) map[string]string
}

// Scope is where a Provider acts, as the cloud itself confirmed at sign-in.
type Scope struct {
	Cloud       string // "openstack", "ec2", "lxd" or "kubernetes"
	Account     string // the project or account id
	AccountName string
	Region      string
}

// Inventory is one look at a Scope.
type Inventory struct {
	Scope     Scope
	Resources []Resource
	// Unread holds each kind that could not be listed in full, and why. A kind
	// that the cloud does not offer is empty, not unread.
	Unread map[Kind]error
	// Clock is the cloud's own time as the look ended, or zero if it did not tell.
	Clock time.Time
}

// Deletion is one member of a Delete call.
type Deletion struct {
	Resource Resource
	// Graceful lets an instance's guest shut down, for a volume that is kept.
	Graceful bool
}

// Op is a change other than a plain delete. The values appear in JSON output.
type Op string

// The changes that Provider.Apply makes.
const (
	Unlock          Op = "unlock"           // lift a lock or termination protection
	SetTags         Op = "set-tags"         // write Change.Tags on a volume, leaving its other tags
	RevokeRule      Op = "revoke-rule"      // remove the group's rules that name group Change.Arg
	ClearAttachment Op = "clear-attachment" // delete attachment Change.Arg, whose instance is gone
	RepeatDelete    Op = "repeat-delete"    // ask again, which passes a compute host that has died
	ResetState      Op = "reset-state"      // put a stuck resource into a state that can be deleted
	ForceDelete     Op = "force-delete"     // end a soft delete, or delete from a failed state
	PutTags         Op = "put-tags"         // write Change.Tags on an instance, a volume, a group or a profile, leaving its other tags
	RemoveTags      Op = "remove-tags"      // remove the keys of Change.Tags from one, if it has them

	// These free a namespace that is being deleted.
	EndPods          Op = "end-pods"          // end its pods, once no StatefulSet is left, and delete its claims
	ForcePods        Op = "force-pods"        // delete Change.Parts, which are pods, without waiting for their node
	RemoveFinalizers Op = "remove-finalizers" // take the finalizers off Change.Parts
)

// Change is an Op with its arguments.
type Change struct {
	Op   Op
	Arg  string
	Tags map[string]string
	// Parts holds the serial of each thing that Arg names, by its address in the cloud.
	Parts map[string]string
}

// Remedy is a Change that may free a stuck resource. It is tried only when
// every instance that the resource is attached to is confirmed gone.
type Remedy struct {
	Change Change
	// After is how long the state must have lasted before this is tried.
	After time.Duration
	// Essential means that the state will not pass by itself, so a refusal
	// ends the wait.
	Essential bool
	// Command is what an administrator would run to the same effect.
	Command string
}

// Quota is one limit. Name is "vcpus", "ram_mib", "instances", "volumes",
// "disk_gib", "security_groups", "floating_ips" or "ports". A negative Limit means none.
type Quota struct {
	Name  string `json:"name"`
	Used  int    `json:"used"`
	Limit int    `json:"limit"`
}

// Diagnosis is what a Provider can learn about its own access.
type Diagnosis struct {
	// Source says where the credentials came from, without any secret.
	Source string
	// Clock is the cloud's time, or zero if it did not tell.
	Clock       time.Time
	Permissions []Permission
}

// Permission tells whether the credentials may delete a kind.
type Permission struct {
	Kind Kind
	// Known is false when nothing short of a delete would tell.
	Known   bool
	Allowed bool
	// Detail says how that is known, or what to grant.
	Detail string
}
