package wire

import "encoding/json"

// ServerName is the name in every controller's certificate.
const ServerName = "juju-apiserver"

// AnonymousTag is the user that controllers use among themselves. It needs no
// password, and is told of every migration.
const AnonymousTag = "user-jujuanonymous"

// The error codes that are acted on.
const (
	CodeUnauthorized  = "unauthorized access"
	CodeNotFound      = "not found"
	CodeModelNotFound = "model not found"
	CodeRedirect      = "redirection required"
	CodeBlocked       = "operation is blocked"
)

// Request is one call.
type Request struct {
	ID      uint64          `json:"request-id"`
	Facade  string          `json:"type"`
	Version int             `json:"version"`
	Method  string          `json:"request"`
	Params  json.RawMessage `json:"params,omitempty"`
}

// Reply answers the Request with the same ID.
type Reply struct {
	ID       uint64          `json:"request-id"`
	Response json.RawMessage `json:"response,omitempty"`
	Error    string          `json:"error,omitempty"`
	Code     string          `json:"error-code,omitempty"`
}

// Error is the controller's refusal of a call, or of one item in it.
type Error struct {
	Message string `json:"message"`
	Code    string `json:"code"`
}

func (e *Error) Error() string {
	if e.Code == "" || e.Code == e.Message {
		return e.Message
	}
	return e.Message + " (" + e.Code + ")"
}

// Results is the reply to a bulk call.
type Results[T any] struct {
	Results []T `json:"results"`
}

// Item is one answer of a bulk call that reads.
type Item[T any] struct {
	Error  *Error `json:"error,omitempty"`
	Result T      `json:"result"`
}

// Outcome is one answer of a bulk call that changes something.
type Outcome struct {
	Error *Error `json:"error,omitempty"`
}

// Login is the parameter of Admin.Login.
type Login struct {
	AuthTag       string     `json:"auth-tag"`
	Credentials   string     `json:"credentials"`
	ClientVersion string     `json:"client-version"`
	Nonce         string     `json:"nonce"`
	UserData      string     `json:"user-data"`
	Macaroons     []struct{} `json:"macaroons"`
}

// Session is the reply to Admin.Login. With a discharge in it, it is a demand
// for an interactive login.
type Session struct {
	ControllerTag   string    `json:"controller-tag,omitempty"`
	ServerVersion   string    `json:"server-version,omitempty"`
	Facades         []Facade  `json:"facades,omitempty"`
	User            UserInfo  `json:"user-info,omitzero"`
	Discharge       *struct{} `json:"discharge-required,omitempty"`
	BakeryDischarge *struct{} `json:"bakery-discharge-required,omitempty"`
}

// Facade is a group of methods, and the versions of it on offer.
type Facade struct {
	Name     string `json:"name"`
	Versions []int  `json:"versions"`
}

// UserInfo says who is logged in.
type UserInfo struct {
	ControllerAccess string `json:"controller-access"`
	ModelAccess      string `json:"model-access"`
}
