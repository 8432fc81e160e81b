package wire

import "time"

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
	Relations    []struct{}                   `json:"relations"`
	Branches     struct{}                     `json:"branches"`
	Timestamp    time.Time                    `json:"controller-timestamp"`
}

// ModelStatus heads a FullStatus. Juju 4.0 has no SLA and no Meter.
type ModelStatus struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	CloudTag  string `json:"cloud-tag"`
	Region    string `json:"region,omitempty"`
	Version   string `json:"version"`
	Available string `json:"available-version"`
	Status    Detail `json:"model-status"`
	SLA       string `json:"sla,omitempty"`
	Meter     *Meter `json:"meter-status,omitempty"`
}

// Meter is part of a ModelStatus.
type Meter struct {
	Color   string `json:"color"`
	Message string `json:"message"`
}

// Detail is a State that may have failed to be read.
type Detail struct {
	State
	Err     *Error   `json:"err,omitempty"`
	Life    string   `json:"life"`
	Kind    string   `json:"kind"`
	Version string   `json:"version"`
	Data    struct{} `json:"data"`
}

// Platform is an operating system. Only Juju 2.9 has a Series.
type Platform struct {
	Series string `json:"series,omitempty"`
	Base   struct {
		Name    string `json:"name"`
		Channel string `json:"channel"`
	} `json:"base"`
}

// Machine is a machine or a container.
type Machine struct {
	ID           string             `json:"id"`
	InstanceID   string             `json:"instance-id"`
	DNSName      string             `json:"dns-name"`
	IPs          []string           `json:"ip-addresses,omitempty"`
	Containers   map[string]Machine `json:"containers"`
	Agent        Detail             `json:"agent-status"`
	Instance     Detail             `json:"instance-status"`
	Modification Detail             `json:"modification-status"`
	DisplayName  string             `json:"display-name"`
	Constraints  string             `json:"constraints"`
	Hardware     string             `json:"hardware"`
	Jobs         []string           `json:"jobs"`
	HasVote      bool               `json:"has-vote"`
	WantsVote    bool               `json:"wants-vote"`
	Platform
}

// Application is a deployed charm. Juju 4.0 has no Meters.
type Application struct {
	Err           *Error          `json:"err,omitempty"`
	Units         map[string]Unit `json:"units"`
	Status        Detail          `json:"status"`
	Life          string          `json:"life"`
	Charm         string          `json:"charm"`
	CharmProfile  string          `json:"charm-profile"`
	CharmVersion  string          `json:"charm-version"`
	CanUpgradeTo  string          `json:"can-upgrade-to"`
	Address       string          `json:"public-address"`
	Version       string          `json:"workload-version"`
	Exposed       bool            `json:"exposed"`
	SubordinateTo []string        `json:"subordinate-to"`
	Bindings      struct{}        `json:"endpoint-bindings"`
	Relations     struct{}        `json:"relations"`
	Meters        *struct{}       `json:"meter-statuses,omitempty"`
	Platform
}

// Unit is one copy of an Application. A subordinate names no Machine.
type Unit struct {
	Machine      string          `json:"machine"`
	Subordinates map[string]Unit `json:"subordinates"`
	Agent        Detail          `json:"agent-status"`
	Workload     Detail          `json:"workload-status"`
	Charm        string          `json:"charm"`
	Address      string          `json:"public-address"`
	Version      string          `json:"workload-version"`
	Ports        []string        `json:"opened-ports"`
}

// RemoteApplication is a consumed offer.
type RemoteApplication struct {
	Err       *Error     `json:"err,omitempty"`
	Name      string     `json:"offer-name"`
	URL       string     `json:"offer-url"`
	Life      string     `json:"life"`
	Status    Detail     `json:"status"`
	Endpoints []struct{} `json:"endpoints"`
	Relations struct{}   `json:"relations"`
}

// OfferStatus counts an offer's connections.
type OfferStatus struct {
	Err         *Error   `json:"err,omitempty"`
	Name        string   `json:"offer-name"`
	Application string   `json:"application-name"`
	Charm       string   `json:"charm"`
	Active      int      `json:"active-connected-count"`
	Total       int      `json:"total-connected-count"`
	Endpoints   struct{} `json:"endpoints"`
}

// Storage is a storage instance, which a Volume may back.
type Storage struct {
	Tag        string `json:"storage-tag"`
	OwnerTag   string `json:"owner-tag"`
	Life       string `json:"life,omitempty"`
	Kind       int    `json:"kind"`
	Persistent bool   `json:"persistent"`
	Status     State  `json:"status"`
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
		ID         string `json:"volume-id"`
		Size       uint64 `json:"size"`
		Persistent bool   `json:"persistent"`
	} `json:"info"`
	Status State `json:"status"`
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
