package simulation

import "fmt"

// kind is a kind of fault. It begins the message of a failure, so that they can be counted.
type kind string

const (
	unread    kind = "unread taken for absent"
	untrue    kind = "untrue result"
	misheld   kind = "hold or mark not the model's"
	copyTaken kind = "copy taken for proof"

	outdated    kind = "a new plan would have kept it"
	wrongDelete kind = "wrong delete"
	undone      kind = "left undone"
	misconduct  kind = "misconduct"
)

func (w *world) failf(k kind, format string, args ...any) {
	w.failed = true
	w.t.Errorf("%s: seed %d: %s", k, w.seed, fmt.Sprintf(format, args...))
}
