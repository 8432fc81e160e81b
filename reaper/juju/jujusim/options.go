package jujusim

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/plan"
)

// Cloud is where the controller's machines live. If it also has the method
// Update(cloud.Ref, func(*cloud.Resource)), releasing a volume empties its tags.
type Cloud interface {
	Add(cloud.Resource) string
	Remove(cloud.Ref)
	Resources() []cloud.Resource
}

// Options describe a controller. The zero value is Juju 3.6 named "lab", with
// the superuser "admin", no cloud and no delays.
type Options struct {
	Name    string
	UUID    string // derived from Name if empty
	Version string // "2.9.47", "3.6.14" (the default), "4.0.12" or the like

	Cloud Cloud
	// Cluster is where the models live whose Provider is "kubernetes".
	Cluster *sim.Cluster
	// Provider ("openstack", "ec2" or "lxd"), CloudName and Region are those of a model
	// that does not name its own. Provider decides the names in the Cloud.
	Provider, CloudName, Region string

	User, Password string
	// Others are further users, none a superuser, who have the same Password.
	Others []string
	// Ordinary makes User no superuser: it sees only the models shared with it.
	Ordinary bool
	// JAAS lists only the models shared with User, even from AllModels.
	JAAS bool

	// LaunchDelay runs from a machine's becoming pending to its instance's
	// existing, and RecordDelay from then until Juju records the id. A launch
	// lands whatever becomes of its model. A pending machine whose Agent is
	// "error", or whose model is not alive, starts none.
	LaunchDelay, RecordDelay time.Duration
	// TeardownDelay runs from the moment that nothing holds a destroyed model
	// until its resources are deleted and its record goes.
	TeardownDelay time.Duration
	// ToldToDie reports whether an instance is past running hooks. The default
	// is that the Cloud lacks it, or has it in state Deleting.
	ToldToDie func(instanceID string) bool
}

func (o Options) withDefaults() Options {
	o.Name = cmp.Or(o.Name, "lab")
	o.UUID = cmp.Or(o.UUID, uuidOf(o.Name))
	o.Version = cmp.Or(o.Version, "3.6.14")
	o.Provider = cmp.Or(o.Provider, "openstack")
	cloudName, region := "stratus", "RegionOne"
	switch o.Provider {
	case "ec2":
		cloudName, region = "aws", "us-east-1"
	case lxd:
		cloudName, region = "localhost", "localhost"
	}
	o.CloudName, o.Region = cmp.Or(o.CloudName, cloudName), cmp.Or(o.Region, region)
	o.User, o.Password = cmp.Or(o.User, "admin"), cmp.Or(o.Password, "simulated-password")
	return o
}

func uuidOf(seed string) string {
	h := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:16])
}

// Model is a model's state. Of the RecordedModel, Source, Gaps, IgnoresRelease,
// AttachedStorage and the Has and Cannot fields are not read; each of its Problems is an error in its status.
type Model struct {
	plan.RecordedModel
	// Linger keeps a destroyed model until it is destroyed with timeout 0.
	// Before 4.0, manual machines do the same until they are removed by force,
	// and removing an offer that is in use sets it.
	Linger bool
	// ConsumedDying makes its consumed offers outlast a forced destroy, until
	// they are removed by force. AddModel sets it for a model that is dying.
	ConsumedDying bool
	// Importing leaves it out of every list but AllModels.
	Importing bool
	// Shared gives User admin access. AddModel sets it for the models that User owns.
	Shared bool
	// Grants gives users "read", "write" or "admin" access. The owner has admin.
	Grants map[string]string
	// Detached means that no unit owns its storage. Until then 4.0 deletes even a
	// released volume, as a real one may.
	Detached bool
	// HalfDetached fails, before 4.0, every listing that details its storage.
	HalfDetached bool
	// Suspended means that its credential is invalid, which hides its own status.
	Suspended bool
	// OldLabels means that its namespace was made before 3.6.5.
	OldLabels bool
	// Forced is set by a forced destroy. Until then a dying model is stuck.
	Forced bool
	// ReleaseStorage is what the latest destroy asked for.
	ReleaseStorage bool
}

// Call is one request that the controller received.
type Call struct {
	Facade, Method string
	Version        int
	// Model is the UUID of the model that the connection is to, if any.
	Model string
	// Params holds the password too, in a login.
	Params json.RawMessage
	// Response and Error are the outcome, which Intercept does not see.
	Response json.RawMessage
	Error    string
}

// Changes reports whether the call asks for a change.
func (c Call) Changes() bool { return strings.HasPrefix(c.Method, "Destroy") }

// Fault replaces the answer to a call. The zero Fault lets the call through.
type Fault struct {
	// Code and Message refuse the call, as in "try again".
	Code, Message string
	// Response is given as the answer, and the call has no effect.
	Response json.RawMessage
	// Disconnect drops the connection, and Hang never answers.
	Disconnect, Hang bool
}

// Hook is a charm hook that a removal ran on an instance that was still running.
type Hook struct {
	Model, Unit, InstanceID string
}
