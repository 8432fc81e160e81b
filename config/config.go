package config

import (
	"errors"
	"time"

	"github.com/juju-reaper/reaper/plan"
)

// The values of --cloud.
const (
	OpenStack  = "openstack"
	EC2        = "ec2"
	LXD        = "lxd"
	Kubernetes = "kubernetes"
)

// ErrAccountConflict is wrapped by the error for two different accounts.
var ErrAccountConflict = errors.New("conflicting accounts")

// Config is the settings of one command.
type Config struct {
	// File is the config file that was read, if any.
	File string
	// Targets are those that --target chose, or else one with no name.
	Targets []Target
	// Defined names every target in the file.
	Defined []string

	Yes         bool
	AllProjects bool
	Wait        bool
	Timeout     time.Duration
	Settle      time.Duration
	Concurrency int

	Format      string
	Save        string
	MetricsFile string
	Check       bool
	Quiet       bool
	Verbose     bool
	Debug       bool
}

// Target is one project or account, and what may be done there.
type Target struct {
	Name string
	// Cloud is empty when no setting tells. At most one of the four that
	// follow it is set.
	Cloud          string
	OSCloud        string
	Profile        string
	JujuCredential string
	LXDRemote      string
	KubeContext    string
	Regions        []string
	LXDProjects    []string

	Controllers []string
	Records     []string
	NoJuju      bool
	Policy      plan.Policy
	// NotifyURL and NotifyCommand are secrets.
	NotifyURL, NotifyCommand string

	// Sources says, by setting, which flag, variable or line of the file gave it.
	Sources map[string]string
}

// NamesCredentials reports whether a setting says which to sign in with.
func (t Target) NamesCredentials() bool {
	return t.OSCloud+t.Profile+t.LXDRemote+t.KubeContext+t.JujuCredential != ""
}
