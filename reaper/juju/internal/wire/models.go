package wire

import (
	"encoding/json"
	"time"
)

// Model names a model. Juju 4.0 has Qualifier in place of OwnerTag.
type Model struct {
	Name      string `json:"name"`
	UUID      string `json:"uuid"`
	Type      string `json:"type"`
	OwnerTag  string `json:"owner-tag,omitempty"`
	Qualifier string `json:"qualifier,omitempty"`
}

// AllModels is the reply to Controller.AllModels.
type AllModels struct {
	Models []UserModel `json:"user-models"`
}

// UserModel is an entry of AllModels.
type UserModel struct {
	Model Model `json:"model"`
}

// SummaryQuery is the parameter of ModelManager.ListModelSummaries.
type SummaryQuery struct {
	UserTag string `json:"user-tag"`
	All     bool   `json:"all"`
}

// Summary describes a model without its contents.
type Summary struct {
	Model
	ControllerUUID string     `json:"controller-uuid"`
	IsController   bool       `json:"is-controller"`
	ProviderType   string     `json:"provider-type,omitempty"`
	CloudTag       string     `json:"cloud-tag"`
	Region         string     `json:"cloud-region,omitempty"`
	CredentialTag  string     `json:"cloud-credential-tag,omitempty"`
	Life           string     `json:"life"`
	Status         State      `json:"status"`
	Migration      *Migration `json:"migration,omitempty"`
	AgentVersion   string     `json:"agent-version"`
	UserAccess     string     `json:"user-access"`
}

// State is a status and when it began.
type State struct {
	Status string    `json:"status"`
	Info   string    `json:"info"`
	Since  time.Time `json:"since"`
}

// Migration is a model's latest migration, which is under way until End.
type Migration struct {
	End time.Time `json:"end,omitzero"`
}

// Block is a disabled set of commands.
type Block struct {
	Type string `json:"type"`
}

// BlockedModels is the reply to Controller.ListBlockedModels.
type BlockedModels struct {
	Models []BlockedModel `json:"models,omitempty"`
}

// BlockedModel names a model's blocks. Juju 4.0 also lists those that have none.
type BlockedModel struct {
	UUID   string   `json:"model-uuid"`
	Blocks []string `json:"blocks"`
}

// Entities is the parameter of ModelManager.ModelStatus.
type Entities struct {
	Entities []Entity `json:"entities"`
}

// Entity names one thing by its tag.
type Entity struct {
	Tag string `json:"tag"`
}

// Inventories is the reply to ModelManager.ModelStatus.
type Inventories struct {
	Models []Inventory `json:"models"`
}

// Inventory is what a model still holds.
type Inventory struct {
	Error       *Error       `json:"error,omitempty"`
	Tag         string       `json:"model-tag"`
	Volumes     []HeldVolume `json:"volumes,omitempty"`
	Filesystems []HeldVolume `json:"filesystems,omitempty"`
}

// ModelConfig is the reply to ModelConfig.ModelGet.
type ModelConfig struct {
	Config Config `json:"config"`
}

// Config is a model's settings, which the juju command prints in the same form.
type Config map[string]ConfigValue

// ConfigValue is one setting, of any type.
type ConfigValue struct {
	Value json.RawMessage `json:"value"`
}

// HeldVolume is a volume or filesystem of an Inventory.
type HeldVolume struct {
	ID         string `json:"id"`
	ProviderID string `json:"provider-id,omitempty"`
}

// BlockTypes maps the API's names for blocks to those of juju disable-command.
var BlockTypes = map[string]string{
	"BlockDestroy": "destroy-model",
	"BlockRemove":  "remove-object",
	"BlockChange":  "all",
}

// OfferQuery is the parameter of ApplicationOffers.ListApplicationOffers.
type OfferQuery struct {
	Filters []OfferFilter `json:"Filters"`
}

// OfferFilter selects one model's offers. From version 6 of the facade,
// Qualifier replaces Owner.
type OfferFilter struct {
	Owner           string     `json:"owner-name,omitempty"`
	Qualifier       string     `json:"model-qualifier,omitempty"`
	Model           string     `json:"model-name"`
	Offer           string     `json:"offer-name"`
	Application     string     `json:"application-name"`
	Description     string     `json:"application-description"`
	ApplicationUser string     `json:"application-user"`
	Endpoints       []struct{} `json:"endpoints"`
	ConnectedUsers  []string   `json:"connected-users"`
	AllowedUsers    []string   `json:"allowed-users"`
}

// Offer is an offer as its model's administrator sees it.
type Offer struct {
	Name        string       `json:"offer-name"`
	URL         string       `json:"offer-url"`
	ModelTag    string       `json:"source-model-tag"`
	Connections []Connection `json:"connections,omitempty"`
}

// Connection is a relation to an Offer. ModelTag is the consumer's.
type Connection struct {
	ModelTag   string `json:"source-model-tag"`
	RelationID int    `json:"relation-id"`
	User       string `json:"username"`
	Endpoint   string `json:"endpoint"`
	Status     State  `json:"status"`
}
