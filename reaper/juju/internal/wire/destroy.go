package wire

import "time"

// DestroyModels is the parameter of ModelManager.DestroyModels.
type DestroyModels struct {
	Models []DestroyModel `json:"models"`
}

// DestroyModel names one model to destroy.
type DestroyModel struct {
	Tag string `json:"model-tag"`
	// DestroyStorage is always sent: false releases, and leaving it out fails.
	DestroyStorage bool `json:"destroy-storage"`
	Haste
	// Timeout of zero drops the record. Without one, Juju waits for ever.
	Timeout *time.Duration `json:"timeout,omitempty"`
}

// Haste forces a removal. MaxWait is always sent, as its default is a minute.
type Haste struct {
	Force   bool          `json:"force"`
	MaxWait time.Duration `json:"max-wait"`
}

// DestroyMachines is the parameter of MachineManager.DestroyMachineWithParams.
type DestroyMachines struct {
	Tags []string `json:"machine-tags"`
	Keep bool     `json:"keep"`
	Haste
}

// DestroyOffers is the parameter of ApplicationOffers.DestroyOffers.
type DestroyOffers struct {
	URLs  []string `json:"offer-urls"`
	Force bool     `json:"force"`
}

// DestroyConsumed is the parameter of Application.DestroyConsumedApplications.
type DestroyConsumed struct {
	Applications []Consumed `json:"applications"`
}

// Consumed names one consumed offer to remove.
type Consumed struct {
	Tag string `json:"application-tag"`
	Haste
}
