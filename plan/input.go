package plan

import (
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Input is everything that a plan is made from.
type Input struct {
	Purpose   Purpose
	Now       time.Time
	Views     []View
	Record    Record
	Policy    Policy
	Selection Selection
	Memory    Memory
	// Gone holds what a cloud has confirmed gone, when asked by its id.
	Gone map[Key]bool

	// Earlier is a plan that this one follows. Its models take the place of
	// Selection, so that a name cannot come to mean another model.
	Earlier *Document
	// Kept holds what plans since Earlier have kept. That stays kept, as does
	// all that Earlier keeps.
	Kept []Item
	// Shrink allows only the changes that Earlier has.
	Shrink bool
	// Underway means that Earlier is being carried out, so that its models go for its reasons or not at all.
	Underway bool
	// EarlierRecord is what Earlier was made from, if Record is a later read.
	EarlierRecord Record
	// Progress tells, by model UUID, how far that has come.
	Progress map[string]Progress
}

// Progress is what a run has done to one model.
type Progress struct {
	// Begun means that an instance has been deleted, or anything if it had none.
	Begun bool
	// Told means that Juju has been told to destroy it.
	Told bool
}

// View is one region's inventory.
type View struct {
	Target string
	// FollowedFor holds the UUIDs of the controllers that led here, if no setting or variable did.
	FollowedFor []string
	// OtherRegion means that the environment names another region of the same account.
	OtherRegion bool
	// OtherProject marks one that is not the credentials' own, and that --all-projects has added.
	OtherProject bool
	cloud.Inventory
}

// Place returns where the view's resources are.
func (v View) Place() Place {
	return Place{Target: v.Target, Cloud: v.Scope.Cloud, Account: v.Scope.Account, Region: v.Scope.Region}
}

// Key names a resource across regions and accounts, whichever target reached it.
type Key struct {
	Cloud, Account, Region string
	cloud.Ref
}

// Key returns the key of a resource in this place.
func (p Place) Key(ref cloud.Ref) Key {
	return Key{Cloud: p.Cloud, Account: p.Account, Region: p.Region, Ref: ref}
}

// Key returns the item's key.
func (i *Item) Key() Key { return i.Place.Key(i.Ref()) }

// Memory is what earlier runs in these scopes set out to do. It stands in for
// the names and links that deleting erases.
type Memory struct {
	Models []RememberedModel
	// Items were seen to be linked as the delete that would erase their link was sent.
	Items []Item
	// Tentative items were only planned. Like those of Input.Earlier, they count
	// only while the cloud bears them out.
	Tentative []Item
	// Gone are the instances and volumes that the cloud confirmed gone.
	Gone []Item
}

// RememberedModel is a model that an earlier run began to remove.
type RememberedModel struct {
	Model
	// Tags are the --tag pairs that selected it.
	Tags map[string]string
	// Others are the Questions.Nameless of that run.
	Others []string
	// Began and At are the times of the first and the latest run.
	Began, At time.Time
}

// JujuQuestions are what must still be asked of the controllers. Answers raise new ones.
type JujuQuestions struct {
	// Aside means that the client's other controllers may know something that matters.
	Aside bool
	// Describe holds the UUIDs of listed models whose details matter, and Configure those whose config does.
	Describe, Configure []string
	// Unlisted holds, by controller UUID, models that its list lacks.
	Unlisted map[string][]string
}

// Questions are what must still be asked of the clouds. Answers raise new ones.
type Questions struct {
	// Missing are resources that something names and no listing showed.
	// Build takes each that stays absent for gone, unless its kind is unread.
	Missing []Key
	// Inspect are resources whose Contents matter.
	Inspect []Key
	// Locks are instances that would be deleted if they are not locked.
	Locks []Key
	// WithClusters names the models that cannot be called gone unless the workload's kinds were listed.
	WithClusters []string
	// Unmatched means that part of the selection matches no model.
	Unmatched bool
	// Unseen means that no earlier run knew such a model either, so that it may be somewhere else.
	Unseen bool
	// TagsUnknown holds the UUIDs of models that fail the plan, since they may have the selected tags.
	TagsUnknown []string
	// Nameless holds the UUIDs of models outside the selection whose leftovers carry no name.
	Nameless []string
}
