package plan

import "time"

// The tags in which reaper keeps a model's state, and the one by which a model sets its own lifespan.
const (
	TagHold  = "reaper-hold"
	TagMark  = "reaper-due"
	TagClaim = "reaper-claim"
	TagTTL   = "reaper-ttl"
)

// Hold keeps a whole model from every sweep and kill.
type Hold struct {
	// Until is zero for a hold without end.
	Until  time.Time `json:"until,omitzero"`
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

// ActiveAt reports whether the hold is in force at a time. A nil hold never is.
func (h *Hold) ActiveAt(t time.Time) bool {
	return h != nil && (h.Until.IsZero() || t.Before(h.Until))
}

// EndsAfter reports whether the hold is longer than another.
func (h Hold) EndsAfter(other Hold) bool {
	return !other.Until.IsZero() && h.ActiveAt(other.Until)
}

func (h Hold) String() string {
	text := "held for ever"
	if !h.Until.IsZero() {
		text = "held until " + h.Until.UTC().Format(time.RFC3339)
	}
	if h.By != "" {
		text += " by " + h.By
	}
	if h.Reason != "" {
		text += " (" + h.Reason + ")"
	}
	return text
}

// Mark says that a model's deletion was announced, and for when.
type Mark struct {
	At  time.Time `json:"announced"`
	Due time.Time `json:"due"`
}
