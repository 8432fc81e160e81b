package plan

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Format is the version of the Document that this release writes.
const Format = 1

// Document is a plan, a status or the report of a run. Text that came from a
// cloud or from Juju is untrusted wherever it appears, except in commands,
// which are quoted for a POSIX shell.
type Document struct {
	Format  int       `json:"format"`
	Purpose Purpose   `json:"purpose"`
	Created time.Time `json:"created"`
	// Selected means that the command named models, rather than all of them.
	Selected bool    `json:"selected,omitempty"`
	Options  Options `json:"options"`
	// Run is set once a kill, sweep or wait has got past its plan.
	Run *Run `json:"run,omitempty"`

	Scopes      []Scope      `json:"scopes"`
	Controllers []Controller `json:"controllers"`
	Models      []Model      `json:"models"`
	Resources   []Item       `json:"resources"`
	Findings    []Finding    `json:"findings"`
	// Skipped are the models that a kill's glob, --tag or --all-models matched and passed over. They are not among Models.
	Skipped []Model `json:"skipped,omitempty"`
	// Totals adds up the models of a status, by owner, project or tag, if that was asked for.
	Totals []Total `json:"totals,omitempty"`
	// Refusals are the safeguards that said no.
	Refusals []Refusal `json:"refusals"`
	// Errors are what could not be seen or done, each with its cure.
	Errors   []Problem `json:"errors"`
	Warnings []string  `json:"warnings"`
	// Doubts are those of the Warnings that even a quiet run shows.
	Doubts []string `json:"-"`
	// Disproved are warnings that another target's document must not add to this one.
	Disproved []string `json:"-"`
}

// Purpose says which question a Document answers.
type Purpose string

// The purposes. "reaper plan" yields Kill or Sweep, with no Run.
const (
	Kill      Purpose = "kill"
	Sweep     Purpose = "sweep"
	Status    Purpose = "status"
	Wait      Purpose = "wait"
	Holding   Purpose = "keep"
	Unholding Purpose = "unkeep"
)

// Sweeps reports whether each model is judged by the sweep's policy, as a status does too.
func (p Purpose) Sweeps() bool { return p == Sweep || p == Status }

// Ends reports whether the result turns on all of the chosen models being gone.
func (p Purpose) Ends() bool { return p == Kill || p == Wait }

// SetsHolds reports whether the purpose is to place or lift holds.
func (p Purpose) SetsHolds() bool { return p == Holding || p == Unholding }

// Options are the settings that a saved plan carries into "kill --plan".
// Consent is never among them.
type Options struct {
	Include     Include  `json:"include"`
	KeepStorage bool     `json:"keep_storage,omitempty"`
	Protect     []string `json:"protect,omitempty"`
	// OlderThanSeconds is a kill's only if its command line gave it.
	OlderThanSeconds float64 `json:"older_than_seconds,omitempty"`
	// The rest are a sweep's.
	TTLSeconds   float64      `json:"ttl_seconds,omitempty"`
	Match        []string     `json:"match,omitempty"`
	TTLs         []PatternTTL `json:"ttls,omitempty"`
	TTLTags      bool         `json:"ttl_tags,omitempty"`
	GraceSeconds float64      `json:"grace_seconds,omitempty"`
}

// Run describes the carrying out of a plan.
type Run struct {
	Seconds float64 `json:"seconds"`
	// Changed means that at least one change was sent to a cloud or to Juju.
	Changed bool `json:"changed"`
	// Confirmed means that two looks, --settle apart, found nothing more to delete.
	Confirmed   bool `json:"confirmed"`
	Interrupted bool `json:"interrupted,omitempty"`
	// Targets tells how each target of a sweep fared.
	Targets []TargetRun `json:"targets,omitempty"`
}

// TargetRun is one target's part in a sweep.
type TargetRun struct {
	Name     string  `json:"name"`
	Seconds  float64 `json:"seconds"`
	ExitCode int     `json:"exit_code"`
}

// Place is the scope of a resource. Target is empty outside the config file's targets.
type Place struct {
	Target  string `json:"target,omitempty"`
	Cloud   string `json:"cloud"`
	Account string `json:"account"`
	Region  string `json:"region"`
}

// Scope is one region that was surveyed.
type Scope struct {
	Place
	AccountName string `json:"account_name,omitempty"`
	// Followed means that a controller led here, and no setting or variable did.
	Followed bool `json:"followed,omitempty"`
	// OtherProject marks one that only --all-projects reaches.
	OtherProject bool          `json:"other_project,omitempty"`
	Quotas       []cloud.Quota `json:"quotas,omitempty"`
	// Other is what belongs to no Juju model.
	Other Usage `json:"other"`
	// Others lists that, in a status of all models.
	Others []Other `json:"others,omitempty"`
	// Unread lists the kinds that could not be listed. Errors says why.
	Unread []cloud.Kind `json:"unread,omitempty"`
	// Clusters counts, in a status, the resources of each cluster that is no known model's.
	Clusters map[string]int `json:"unplaced_clusters,omitempty"`
}

// Other is a resource that belongs to no Juju model.
type Other struct {
	cloud.Ref
	Name    string    `json:"name"`
	Created time.Time `json:"created,omitzero"`
	cloud.Size
	Tags map[string]string `json:"tags,omitempty"`
}

// Total adds up the models of one owner, project or value of a tag. Name is empty if nothing tells it.
type Total struct {
	Name   string `json:"name"`
	Models int    `json:"models"`
	Usage  Usage  `json:"usage"`
}

// Usage adds up resources.
type Usage struct {
	Resources int `json:"resources"`
	Instances int `json:"instances"`
	cloud.Size
}

// Add counts one more resource.
func (u *Usage) Add(kind cloud.Kind, size cloud.Size) {
	one := Usage{Resources: 1, Size: size}
	if kind == cloud.Instance {
		one.Instances = 1
	}
	*u = u.Plus(one)
}

// Plus returns the sum of two usages.
func (u Usage) Plus(more Usage) Usage {
	return Usage{Resources: u.Resources + more.Resources, Instances: u.Instances + more.Instances,
		Size: cloud.Size{VCPUs: u.VCPUs + more.VCPUs, RAMMiB: u.RAMMiB + more.RAMMiB, DiskGiB: u.DiskGiB + more.DiskGiB}}
}

// Model is one model, known from a cloud, from the record or from both.
type Model struct {
	UUID           string     `json:"uuid"`
	Name           string     `json:"name"` // empty if nothing tells
	Owner          string     `json:"owner,omitempty"`
	Target         string     `json:"target,omitempty"`
	Controller     string     `json:"controller,omitempty"`
	ControllerUUID string     `json:"controller_uuid,omitempty"`
	IsController   bool       `json:"is_controller,omitempty"`
	State          ModelState `json:"state"`
	// Creator is the cloud's user who made it, by name or else by id. It is set only if Juju tells no Owner,
	// and in a status it is then the Owner too.
	Creator string `json:"creator,omitempty"`
	// Tags are, in a status, the resource-tags in its config.
	Tags map[string]string `json:"tags,omitempty"`
	// Units counts those on its machines or in its pods. It is nil if they were not read.
	Units *int `json:"units,omitempty"`
	// Action is Delete for the whole model, Prune for parts of it, or Keep.
	// In a status it is what a sweep would do.
	Action Action `json:"action"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail,omitempty"`
	// Unsupported is its type of cloud, if reaper cannot look at that. Its Usage is then unknown.
	Unsupported string `json:"unsupported,omitempty"`
	// Project is the one that its config names, on a cloud whose regions are projects.
	Project string `json:"project,omitempty"`
	// Created is the time of its oldest resource or, if none has a date, a time by which Juju had it; zero if unknown.
	Created  time.Time `json:"created,omitzero"`
	Usage    Usage     `json:"usage"`
	Workload Workload  `json:"workload,omitzero"`
	// Account is, in a status, the project or account that has its resources.
	Account string `json:"account,omitempty"`
	// Expires is when it falls due, if it ever does, counting any hold.
	Expires time.Time `json:"expires,omitzero"`
	// Spared says, in a status, why no sweep would take it although it has a TTL. Expires is then zero.
	Spared Reason `json:"spared,omitempty"`
	// Hold and Mark are set while they stand.
	Hold *Hold `json:"hold,omitempty"`
	Mark *Mark `json:"mark,omitempty"`
	// Notices are a sweep's steps towards its owner, and on its mark.
	Notices []Step `json:"notices,omitempty"`
	// Machines is filled in a status of selected models.
	Machines []MachineStatus `json:"machines,omitempty"`
	// Consumers are the UUIDs of the models whose relations to its offers are cut when it goes.
	Consumers []string `json:"consumers,omitempty"`
	// Steps are the calls to Juju.
	Steps []Step `json:"steps,omitempty"`
	// Outcome is the fate of its Juju record, when a controller lists it.
	Outcome Outcome `json:"outcome,omitempty"`
	// Left means that its Juju record should go and does not.
	Left bool `json:"left,omitempty"`
	// Next is the command that a person would run next for it, if any.
	Next string `json:"next,omitempty"`
}

// MachineStatus sets a recorded machine beside its instances. A machine that
// only the cloud knows has no Type.
type MachineStatus struct {
	Machine
	Instances []MachineInstance `json:"instances,omitempty"`
}

// MachineInstance is an instance that claims, or is recorded for, a machine.
type MachineInstance struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Status   string `json:"status"`
	Recorded bool   `json:"recorded"`
}

// Item is one resource and what happens to it.
type Item struct {
	Kind      cloud.Kind `json:"kind"`
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	ModelUUID string     `json:"model_uuid"`
	Action    Action     `json:"action"`
	Reason    Reason     `json:"reason"`
	Evidence  Evidence   `json:"evidence"`
	Place
	Status  string    `json:"status,omitempty"`
	Created time.Time `json:"created,omitzero"`
	cloud.Size
	Tags map[string]string `json:"tags,omitempty"`
	// Serial tells it from another of the same name, where its ID is a name.
	Serial string `json:"serial,omitempty"`
	// Image is what an instance was launched from. It tells a restored machine from this one, once this has gone.
	Image string `json:"image,omitempty"`
	// Via is the resource through which the Evidence runs, if any.
	Via cloud.Ref `json:"via,omitzero"`
	// After lists what must be confirmed gone before this is deleted.
	After []cloud.Ref `json:"after,omitempty"`
	// Steps are the changes to it other than a plain delete.
	Steps []Step `json:"steps,omitempty"`
	// BlockedBy lists what stays, and so keeps this from being deleted.
	BlockedBy []Blocker `json:"blocked_by,omitempty"`
	Outcome   Outcome   `json:"outcome,omitempty"`
	// Left means that it should go and does not, which makes the exit code 4.
	Left bool `json:"left,omitempty"`
	// Detail is a sentence on the Reason, or on the Outcome after a run.
	Detail string `json:"detail,omitempty"`
	// Command is what a person could run to free it.
	Command string `json:"command,omitempty"`
}

// Ref returns the item's kind and id.
func (i *Item) Ref() cloud.Ref { return cloud.Ref{Kind: i.Kind, ID: i.ID} }

// Blocker is a resource that holds another.
type Blocker struct {
	cloud.Ref
	Name   string `json:"name,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Step is a change other than a plain delete, in a cloud or in Juju.
type Step struct {
	Op  Op     `json:"op"`
	Arg string `json:"arg,omitempty"`
	// IfStuck marks a step that is taken only if gentler ones do not work.
	IfStuck bool `json:"if_stuck,omitempty"`
	Done    bool `json:"done,omitempty"`
	// Error says why it was tried and not done.
	Error string `json:"error,omitempty"`
}

// HasStep reports whether one of the steps makes this call.
func HasStep(steps []Step, op Op, arg string) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Op == op && s.Arg == arg })
}

// Finding is drift between the cloud and the record, or something that needs a person.
type Finding struct {
	Kind      FindingKind `json:"kind"`
	ModelUUID string      `json:"model_uuid"`
	Machine   string      `json:"machine,omitempty"`
	Target    string      `json:"target,omitempty"`
	Resource  cloud.Ref   `json:"resource,omitzero"`
	// Units are those stranded on a ghost or unhealthy machine.
	Units   []string `json:"units,omitempty"`
	Detail  string   `json:"detail"`
	Command string   `json:"command,omitempty"`
}

// Refusal is a safeguard's no. Detail names the cause and the cure.
type Refusal struct {
	Reason    Reason `json:"reason"`
	ModelUUID string `json:"model_uuid,omitempty"`
	Target    string `json:"target,omitempty"`
	Detail    string `json:"detail"`
}

// Problem is something that could not be seen or done.
type Problem struct {
	Target string `json:"target,omitempty"`
	Detail string `json:"detail"`
}

// NewDocument returns a document with nothing in it.
func NewDocument(purpose Purpose, now time.Time) *Document {
	return &Document{Format: Format, Purpose: purpose, Created: now.UTC().Truncate(time.Second)}
}
