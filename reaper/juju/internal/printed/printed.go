// Package printed holds what the juju command prints as JSON, which reaper reads
// and its simulated command writes.
package printed

import "encoding/json"

// Status is a model's contents. Every source goes through it, so that all judge a machine alike.
type Status struct {
	Model        Head                   `json:"-"`
	Machines     map[string]Machine     `json:"machines"`
	Applications map[string]Application `json:"applications"`
	Services     map[string]Application `json:"services,omitempty"` // 1.x
	Consumed     map[string]fallible    `json:"application-endpoints,omitempty"`
	Offers       map[string]offerCount  `json:"offers,omitempty"`
	Storage      *Storage               `json:"storage"`
}

// Head is the model of a Status, where that is more than a name.
type Head struct {
	Name       string `json:"name"`
	Controller string `json:"controller"`
	Cloud      string `json:"cloud"`
	Region     string `json:"region"`
	Version    string `json:"version"`
	State      State  `json:"model-status"`
}

// fallible is anything that Juju may print an error in place of.
type fallible struct {
	Err string `json:"status-error,omitempty"`
}

// State is a status, and when it began.
type State struct {
	fallible
	Current   string `json:"current,omitempty"`
	Since     string `json:"since,omitempty"`
	Life      string `json:"life,omitempty"`
	Message   string `json:"message,omitempty"`
	Migration string `json:"migration,omitempty"`
	Ended     string `json:"migration-end,omitempty"`
}

// Machine is a machine or a container.
type Machine struct {
	fallible
	InstanceID string             `json:"instance-id"`
	Hostname   string             `json:"hostname,omitempty"`
	DNSName    string             `json:"dns-name,omitempty"`
	IPs        []string           `json:"ip-addresses,omitempty"`
	Agent      State              `json:"juju-status"`
	Instance   State              `json:"machine-status"`
	OldAgent   string             `json:"agent-state,omitempty"` // 1.x
	Containers map[string]Machine `json:"containers,omitempty"`
}

// Application is a deployed charm.
type Application struct {
	fallible
	State State           `json:"application-status"`
	Units map[string]Unit `json:"units,omitempty"`
}

// Unit is one copy of an application.
type Unit struct {
	fallible
	Machine      string          `json:"machine"`
	Agent        State           `json:"juju-status"`
	Workload     State           `json:"workload-status"`
	Subordinates map[string]Unit `json:"subordinates,omitempty"`
}

type offerCount struct {
	fallible
	// Total is a Number because YAML's scalars reach the decoder as strings.
	Total json.Number `json:"total-connected-count"`
}

// Storage is the output of juju storage, which a status also holds.
type Storage struct {
	Instances   map[string]storageInstance `json:"storage,omitempty"`
	Volumes     map[string]Volume          `json:"volumes,omitempty"`
	Filesystems map[string]Volume          `json:"filesystems,omitempty"`
}

type storageInstance struct {
	Life        string `json:"life"`
	Attachments struct {
		Units map[string]struct{} `json:"units"`
	} `json:"attachments,omitzero"`
}

// Volume is a volume or a filesystem, which may be On a volume.
type Volume struct {
	ProviderID string `json:"provider-id"`
	On         string `json:"volume,omitempty"`
}

// Model is an entry of show-model or of models.
type Model struct {
	Name           string `json:"name"`
	ShortName      string `json:"short-name"`
	UUID           string `json:"model-uuid"`
	ControllerUUID string `json:"controller-uuid"`
	ControllerName string `json:"controller-name,omitempty"`
	IsController   bool   `json:"is-controller"`
	Owner          string `json:"owner,omitempty"`
	Cloud          string `json:"cloud"`
	Region         string `json:"region"`
	Provider       string `json:"type"`
	Life           string `json:"life"`
	State          State  `json:"status"`
	Version        string `json:"agent-version"`
	Access         string `json:"access"`
	Type           string `json:"model-type,omitempty"`
	Credential     struct {
		Name  string `json:"name"`
		Owner string `json:"owner"`
		Cloud string `json:"cloud"`
	} `json:"credential,omitzero"`
}

// Offer is an entry of juju offers.
type Offer struct {
	URL         string       `json:"offer-url"`
	Connections []connection `json:"connections,omitempty"`
}

type connection struct {
	Consumer   string `json:"source-model-uuid"`
	User       string `json:"username"`
	RelationID int    `json:"relation-id"`
	Endpoint   string `json:"endpoint"`
	State      State  `json:"status"`
}

// BlockedModel is an entry of juju disabled-commands --all.
type BlockedModel struct {
	UUID string   `json:"model-uuid"`
	Sets []string `json:"disabled-commands,omitempty"`
}
