package reaper

import (
	"time"

	"github.com/juju-reaper/reaper/plan"
)

// Notice tells a model's owner that a sweep will delete it, or has.
type Notice struct {
	// Event is NoticeDue or NoticeDeleted.
	Event     string `json:"event"`
	Model     string `json:"model"`
	ModelUUID string `json:"model_uuid"`
	Owner     string `json:"owner"`
	plan.Place
	// Due is the time from which it may be deleted.
	Due time.Time `json:"due,omitzero"`
	// Usage is what it takes from the quota, or what has been freed.
	Usage plan.Usage `json:"usage"`
	// Keep is the command that would hold it.
	Keep string `json:"keep,omitempty"`
}

// The events of a Notice.
const (
	NoticeDue     = "due"
	NoticeDeleted = "deleted"
)
