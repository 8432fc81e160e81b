package plan

import (
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Explanation says of one model or resource whose it is, and what would become of it. Its text is untrusted, as a Document's is.
type Explanation struct {
	// Resource is nil if it is about a model.
	Resource *ExplainedResource `json:"resource,omitempty"`
	// Model is that model, or the one that the resource is of or stands beside. It is nil if there is none.
	Model *ExplainedModel `json:"model,omitempty"`
	// Kill is of that model, by its UUID, and Sweep of all that the target has. Each is nil if its plan could not be made.
	Kill  *Fate `json:"kill,omitempty"`
	Sweep *Fate `json:"sweep,omitempty"`
}

// IsAbout reports whether two explanations are of the same model or resource.
func (e Explanation) IsAbout(other Explanation) bool {
	if e.Resource == nil || other.Resource == nil {
		return e.Resource == other.Resource && e.Model.UUID == other.Model.UUID
	}
	return e.Resource.Key(e.Resource.Ref) == other.Resource.Key(other.Resource.Ref)
}

// Names reports whether a word is a resource's name, its id, or its kind and id as KIND/ID.
func Names(word string, ref cloud.Ref, name string) bool {
	return word == name || strings.EqualFold(word, ref.ID) || word == string(ref.Kind)+"/"+ref.ID
}

// ExplainedResource is a resource, and what ties it to a model.
type ExplainedResource struct {
	cloud.Ref
	Name string `json:"name"`
	Place
	Status  string    `json:"status,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Owned means that the Evidence makes it the model's, and Proven that it then needs no --include.
	Owned    bool      `json:"owned"`
	Proven   bool      `json:"proven"`
	Evidence Evidence  `json:"evidence,omitempty"`
	Via      cloud.Ref `json:"via,omitzero"`
}

// ExplainedModel is a model as it stands.
type ExplainedModel struct {
	UUID  string `json:"uuid"`
	Name  string `json:"name"`
	Owner string `json:"owner,omitempty"`
	// Creator is the cloud's user who made it, where Juju tells no Owner.
	Creator string `json:"creator,omitempty"`
	// Handle is the shortest argument that is sure to mean it.
	Handle         string     `json:"handle"`
	Target         string     `json:"target,omitempty"`
	Controller     string     `json:"controller,omitempty"`
	ControllerUUID string     `json:"controller_uuid,omitempty"`
	State          ModelState `json:"state"`
	Created        time.Time  `json:"created,omitzero"`
	Hold           *Hold      `json:"hold,omitempty"`
	TTL            *TTL       `json:"ttl,omitempty"`
	// Evidence counts its resources by what ties them to it.
	Evidence []EvidenceCount `json:"evidence,omitempty"`
}

// TTL is the lifespan that a sweep gives a model.
type TTL struct {
	Seconds float64 `json:"seconds"`
	// Pattern is the glob that gave it. It is empty if the model's own tag did.
	Pattern string `json:"pattern,omitempty"`
	// Expires is zero if the model's age is unknown, or it is held for ever.
	Expires time.Time `json:"expires,omitzero"`
}

// EvidenceCount is how many resources of one kind have one kind of evidence.
type EvidenceCount struct {
	Evidence Evidence   `json:"evidence"`
	Kind     cloud.Kind `json:"kind"`
	Count    int        `json:"count"`
}

// Ruling is one rule's answer.
type Ruling struct {
	Reason Reason `json:"reason"`
	Rule   string `json:"rule"`
	Detail string `json:"detail,omitempty"`
	// Cure says what would change it.
	Cure string `json:"cure,omitempty"`
}

// Fate is what one command's plan does with a model or a resource.
type Fate struct {
	Action Action `json:"action"`
	Ruling
	// Skipped means that a glob, --tag or --all-models would pass over the model, which this kill refuses.
	Skipped bool `json:"skipped,omitempty"`
	// Deletes counts the resources of a model that go.
	Deletes int `json:"deletes,omitempty"`
	// Exceptions are what stays of a model that goes whole, or what holds up a delete.
	Exceptions []Exception `json:"exceptions,omitempty"`
}

// Exception is a rule that makes a delete fall short.
type Exception struct {
	Ruling
	// Resources are those that it is about, and none if it is about Juju's record. Detail is of the first.
	Resources []cloud.Ref `json:"resources,omitempty"`
}
