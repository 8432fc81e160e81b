package plan

import (
	"errors"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan/list"
)

// ErrStillThere is a controller's answer that it has a model which its list lacks.
var ErrStillThere = errors.New("the controller still has it")

// Record is what Juju believes, from every source of one target.
type Record struct {
	Controllers []Controller
	Models      []RecordedModel
	// Moved holds the UUIDs of models that a controller redirects elsewhere.
	Moved []string
	// Departed holds the UUIDs of models that their controller was asked for
	// and neither has nor redirects. No other model is ever judged gone.
	Departed []string
	// Hidden holds those that a controller has, and does not show to this account.
	Hidden []string
}

// OrFrom returns the record, with what an earlier one has of a controller that no longer answers.
func (r Record) OrFrom(earlier Record, controller string) Record {
	isIt := func(c Controller) bool { return c.UUID == controller }
	now, then := slices.IndexFunc(r.Controllers, isIt), slices.IndexFunc(earlier.Controllers, isIt)
	if now < 0 || then < 0 || r.Controllers[now].Answered {
		return r
	}
	r.Controllers = slices.Clone(r.Controllers)
	r.Controllers[now] = earlier.Controllers[then]
	itsOwn := list.Filter(earlier.Models, func(m RecordedModel) bool { return m.ControllerUUID == controller && m.Source == "" })
	r.Models = slices.Concat(r.Models, itsOwn)
	r.Departed = slices.Concat(r.Departed, earlier.Departed)
	return r
}

// Listed returns the models as their controllers described them, by UUID.
func (r Record) Listed() map[string]RecordedModel {
	listed := list.Filter(r.Models, func(m RecordedModel) bool { return m.UUID != "" && m.Source == "" })
	return list.Index(listed, func(m RecordedModel) string { return m.UUID })
}

// Controller is a consulted controller, and what its list of models can prove.
type Controller struct {
	Name string `json:"name"`
	// UUID is the one in the client store, even if nothing answered.
	UUID    string `json:"uuid"`
	Version string `json:"version,omitempty"`
	// User is the account in use, which owns a model named without an owner.
	User string `json:"user,omitempty"`
	// Answered means that it accepted a login and is the controller expected.
	Answered bool `json:"answered"`
	// Silent means that nothing at all listens at its addresses. A refused
	// login or a wrong certificate is neither Answered nor Silent.
	Silent bool `json:"-"`
	// Complete means that a model missing from its list does not exist on it:
	// AllModels, as a superuser, with the UUID verified, and not JAAS.
	Complete bool `json:"complete"`
	// Superuser means that the account sees every user's models, although its list is not Complete.
	Superuser bool `json:"-"`
	// Proxy means that it lists the models of other controllers as its own, as JAAS does.
	Proxy bool `json:"-"`
	// Aside means that the Juju client has it, and the command is not for it. What it
	// says can keep a model, and never makes one an orphan.
	Aside bool `json:"-"`
	// Detail says why it is not Answered or not Complete, and the cure.
	Detail string `json:"detail,omitempty"`
}

// RecordedModel is one model as a controller or a saved file describes it.
type RecordedModel struct {
	// UUID is empty for a saved status with no show-model beside it. Such a
	// record is bound through the instances that it lists.
	UUID  string
	Name  string // without the owner
	Owner string
	// ControllerName is the client's alias for the controller.
	ControllerName string
	ControllerUUID string
	// Provider is the cloud's type, as Juju names it.
	Provider string
	Cloud    string
	Region   string
	// Credential names the model's cloud credential, with its cloud and owner.
	Credential string
	// ClusterHost is the host in its cluster's endpoint, if it is in a cluster and the controller tells.
	ClusterHost string
	// Project, where the cloud has those, and Tags are from the model's config. Project is empty,
	// and Tags nil, if that was not read.
	Project string
	Tags    map[string]string
	// Life is "alive", "dying" or "dead"; empty if unknown.
	Life string
	// Since is when the model's status last changed, or a time by which it had;
	// zero if unknown.
	Since        time.Time
	IsController bool
	Migrating    bool
	// IgnoresRelease means that the controller may delete storage that it is
	// asked to release. Juju 4.0 does, unless every storage instance is detached.
	IgnoresRelease bool
	// AttachedStorage names the storage instances that set IgnoresRelease, if
	// detaching them would clear it.
	AttachedStorage []string

	// Source is the file that this came from. It is empty for a controller's
	// own answer, the only kind that can justify deleting from a live model.
	Source string
	// HasMachines and HasStorage say that Machines and Volumes were read whole.
	HasMachines bool
	HasStorage  bool
	// HasGuards says that Blocks and the Offers' Connections were read.
	HasGuards bool
	// Problems lists errors in the record. With any, its machines and volumes
	// prove nothing.
	Problems []string
	// Gaps says why a Has field is false. The parts that were read still count.
	Gaps []string
	// CannotDestroy says why Juju would not let this account destroy the model,
	// and names the grant that it lacks. It is empty if nothing says so.
	CannotDestroy string
	// CannotRemove says the same of removing its machines and consumed offers.
	CannotRemove string

	// Applications are read with the Machines, and so is the number of units that are pods.
	Applications []string
	PodUnits     int

	Machines []Machine
	Volumes  []RecordedVolume
	Offers   []Offer
	// Consumed names the offers of other models that this one consumes.
	Consumed []string
	// Blocks lists the disabled command sets: "destroy-model", "remove-object"
	// or "all".
	Blocks []string
}

// MachineType says what stands behind a machine.
type MachineType string

// The types of machine. Only a CloudMachine has an instance in the cloud's sense.
const (
	CloudMachine     MachineType = "cloud"
	PendingMachine   MachineType = "pending" // no instance id yet, or a failed launch
	ManualMachine    MachineType = "manual"
	ContainerMachine MachineType = "container"
)

// Machine is a machine or container. Containers are listed beside their hosts.
type Machine struct {
	ID         string      `json:"id"` // "3" or "1/lxd/0"
	Type       MachineType `json:"type"`
	InstanceID string      `json:"instance_id,omitempty"`
	// Agent is Juju's word for the agent: "started", "down", "pending", "error".
	Agent string `json:"agent,omitempty"`
	// Since is when the agent's status last changed; zero if unknown.
	Since time.Time `json:"-"`
	// Dying means that Juju is removing it.
	Dying bool `json:"-"`
	// Units are those placed on it directly, subordinates included, sorted.
	Units []string `json:"units,omitempty"`
	// Addresses include a manual machine's host.
	Addresses []string `json:"addresses,omitempty"`
}

// RecordedVolume is a volume in the cloud that Juju knows of. On some clouds Juju calls it a filesystem.
type RecordedVolume struct {
	ID string
	// ProviderID is empty while the volume is pending.
	ProviderID string
}

// Offer is an offer that the model makes.
type Offer struct {
	Name string
	URL  string
	// Connected counts connections. Saved status has the count alone.
	Connected   int
	Connections []Connection
}

// Connection is one relation to an Offer from another model.
type Connection struct {
	ConsumerUUID string
	RelationID   int
	Endpoint     string
	User         string
	Status       string
}
