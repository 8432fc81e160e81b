package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// lxdMemory is how long LXD remembers an operation after its end.
const lxdMemory = 5 * time.Second

type lxdOperation struct {
	// ends is zero for one that never does.
	ends time.Time
	err  string
}

// begin answers with an operation that ends at a time, in an error unless that is empty.
func (q *lxdRequest) begin(ends time.Time, err string) reply {
	q.face.operations = append(q.face.operations, lxdOperation{ends, err})
	return jsonReply(http.StatusAccepted, lxdEnvelope[struct{}]{Type: "async", Operation: fmt.Sprint("/1.0/operations/", len(q.face.operations))})
}

func (q *lxdRequest) awaitOperation() reply {
	type state struct {
		Code int    `json:"status_code"`
		Err  string `json:"err"`
	}
	number, _ := strconv.Atoi(q.ref.ID)
	if number < 1 || number > len(q.face.operations) {
		return lxdError(http.StatusNotFound, "Operation not found")
	}
	operation := q.face.operations[number-1]
	timeout, _ := time.ParseDuration(q.query.Get("timeout") + "s")
	outcome, pause := state{Code: http.StatusOK}, time.Until(operation.ends)
	switch {
	case operation.ends.IsZero() || pause > timeout:
		outcome, pause = state{Code: 103}, timeout
	case pause < -lxdMemory:
		return lxdError(http.StatusNotFound, "Operation not found")
	case operation.err != "":
		outcome = state{http.StatusBadRequest, operation.err}
	}
	out := lxdSync(outcome)
	if q.opts.NewerLXD && outcome.Code != http.StatusOK {
		out = lxdError(http.StatusOK, cmp.Or(outcome.Err, "context deadline exceeded"))
	}
	out.pause = max(pause, 0)
	return out
}

// stop pays no heed to protection.
func (q *lxdRequest) stop(it *item) reply {
	if it.Status == "Stopped" || it.quirks.DeadHost {
		return q.begin(q.now, "The instance is already stopped")
	}
	q.changed(it, Stopped)
	q.setStatus(it, "Stopped")
	if it.quirks.Ephemeral {
		q.changed(it, Deleted)
		q.remove(it, true)
	}
	return q.begin(q.now, "")
}

func (q *lxdRequest) delete(it *item) reply {
	switch used := len(q.show(it).UsedBy) > 0; {
	case it.Kind == cloud.Instance:
		return q.deleteInstance(it)
	case used && it.Kind == cloud.Volume:
		return lxdError(http.StatusBadRequest, "The storage volume is still in use")
	case used && q.opts.NewerLXD:
		return lxdError(http.StatusBadRequest, "Profile is currently in use")
	case used:
		return lxdError(http.StatusInternalServerError, "Profile is currently in use")
	}
	q.changed(it, Deleted)
	q.remove(it, true)
	if q.opts.NewerLXD {
		return q.begin(q.now, "")
	}
	return lxdSync(struct{}{})
}

func (q *lxdRequest) deleteInstance(it *item) reply {
	outcome := ""
	switch {
	case it.quirks.DeadHost: // LXD takes it for stopped, and leaves its processes running
		q.changed(it, Deleted)
		q.remove(it, true)
	case it.Status != "Stopped" && it.Status != "Error":
		return lxdError(http.StatusBadRequest, "Instance is running")
	case it.Lock == cloud.Locked:
		return q.begin(q.now, "Container is protected")
	case it.quirks.FailedDeletes > 0:
		it.quirks.FailedDeletes--
		return q.begin(q.now, "Error deleting storage volume: input/output error")
	case !it.deleteAsked.IsZero():
		outcome = "A matching non-reusable operation has now succeeded"
	default:
		q.acceptDelete(it)
	}
	if it.gone() {
		return q.begin(q.now, outcome)
	}
	for _, next := range q.due {
		if next.item == it {
			return q.begin(next.at, outcome)
		}
	}
	return q.begin(time.Time{}, outcome)
}

func (q *lxdRequest) patch(it *item) reply {
	var body lxdThing
	if err := json.Unmarshal(q.body, &body); err != nil {
		return lxdError(http.StatusBadRequest, err.Error())
	}
	if body.Config[lxdProtection] == "false" {
		it.Lock = cloud.Unlocked
		q.changed(it, Unlocked)
	}
	it.Tags = maps.Collect(maps.All(it.Tags))
	for key, value := range body.Config {
		if key, isTag := strings.CutPrefix(key, "user."); isTag {
			if it.Tags[key] = value; value == "" {
				delete(it.Tags, key)
			}
			q.changed(it, Retagged)
		}
	}
	return lxdSync(struct{}{})
}
