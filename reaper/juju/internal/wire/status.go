package wire

// StatusQuery is the parameter of Client.FullStatus.
type StatusQuery struct {
	Patterns []string `json:"patterns"`
	// IncludeStorage exists from version 7 of the facade.
	IncludeStorage bool `json:"include-storage,omitempty"`
}

// FullStatus is everything in a model.
type FullStatus struct {
	Model        ModelStatus                  `json:"model"`
	Machines     map[string]Machine           `json:"machines"`
	Applications map[string]Application       `json:"applications"`
	Consumed     map[string]RemoteApplication `json:"remote-applications"`
	Offers       map[string]OfferStatus       `json:"offers"`
	Storage      []Storage                    `json:"storage,omitempty"`
	Volumes      []Volume                     `json:"volumes,omitempty"`
	Filesystems  []Filesystem                 `json:"filesystems,omitempty"`
}

// ModelStatus heads a FullStatus.
type ModelStatus struct {
	Name     string `json:"name"`
	CloudTag string `json:"cloud-tag"`
	Region   string `json:"region,omitempty"`
	Version  string `json:"version"`
	Status   Detail `json:"model-status"`
}

// Detail is a State that may have failed to be read.
type Detail struct {
	State
	Err  *Error `json:"err,omitempty"`
	Life string `json:"life"`
}

// Machine is a machine or a container.
type Machine struct {
	InstanceID string             `json:"instance-id"`
	DNSName    string             `json:"dns-name"`
	IPs        []string           `json:"ip-addresses,omitempty"`
	Containers map[string]Machine `json:"containers"`
	Agent      Detail             `json:"agent-status"`
	Instance   Detail             `json:"instance-status"`
}

// Application is a deployed charm.
type Application struct {
	Err   *Error          `json:"err,omitempty"`
	Units map[string]Unit `json:"units"`
}

// Unit is one copy of an Application. A subordinate names no Machine.
type Unit struct {
	Machine      string          `json:"machine"`
	Subordinates map[string]Unit `json:"subordinates"`
	Agent        Detail          `json:"agent-status"`
	Workload     Detail          `json:"workload-status"`
}

// RemoteApplication is a consumed offer.
type RemoteApplication struct {
	Err *Error `json:"err,omitempty"`
}

// OfferStatus counts an offer's connections.
type OfferStatus struct {
	Err   *Error `json:"err,omitempty"`
	Total int    `json:"total-connected-count"`
}

// Storage is a storage instance, which a Volume may back.
type Storage struct {
	Tag      string `json:"storage-tag"`
	OwnerTag string `json:"owner-tag"`
	Life     string `json:"life,omitempty"`
}

// VolumeQuery is the parameter of Storage.ListVolumes and ListFilesystems, which
// give one result for each filter.
type VolumeQuery struct {
	Filters []struct{} `json:"filters"`
}

// Volume is a block device. Info.ID is the cloud's id for it.
type Volume struct {
	Tag  string `json:"volume-tag"`
	Info struct {
		ID string `json:"volume-id"`
	} `json:"info"`
}

// Filesystem is mounted storage. On some clouds it has no volume, and Info.ID is the cloud's id for it.
type Filesystem struct {
	Tag       string `json:"filesystem-tag"`
	VolumeTag string `json:"volume-tag,omitempty"`
	Info      struct {
		ID string `json:"filesystem-id"`
	} `json:"info"`
}

// HistoryQuery is the parameter of Client.StatusHistory.
type HistoryQuery struct {
	Requests []HistoryRequest `json:"requests"`
}

// HistoryRequest asks for the latest statuses of one thing.
type HistoryRequest struct {
	Kind   string        `json:"historyKind"`
	Tag    string        `json:"tag"`
	Filter HistoryFilter `json:"filter"`
}

// HistoryFilter bounds a HistoryRequest.
type HistoryFilter struct {
	Size int `json:"size"`
}

// History answers a HistoryRequest.
type History struct {
	History struct {
		Statuses []State `json:"statuses"`
	} `json:"history"`
}
