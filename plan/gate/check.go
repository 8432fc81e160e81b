package gate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// Window is the age at which a read no longer justifies a change.
const Window = 30 * time.Second

// check is one request under judgement. Its tests return the zero Verdict to pass.
type check struct {
	Request
	Facts
	policy     Policy
	protection rules.Protection
	now        time.Time
	// oldest is the earliest of the reads that the verdict rests on.
	oldest time.Time
	// erases gathers the proofs that the change destroys.
	erases []Link
	// clusters is made by workload, when it is first needed.
	clusters *rules.Workload
}

func no(reason, format string, args ...any) Verdict {
	return Verdict{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func unread(again Reading, format string, args ...any) Verdict {
	return Verdict{Reread: again, Reason: "unread", Detail: fmt.Sprintf(format, args...)}
}

func (v Verdict) refuses() bool { return v.Reason != "" || v.Reread != 0 }

func firstRefusal(tests ...func() Verdict) Verdict {
	for _, test := range tests {
		if v := test(); v.refuses() {
			return v
		}
	}
	return Verdict{}
}

// isElsewhere reports whether a call to Juju has nothing to do with this region.
func (c *check) isElsewhere() bool {
	record, scope := c.Record, c.Region.scope
	other := cmp.Or(record.Cloud, scope.Cloud) != scope.Cloud ||
		(!rules.Cloud(scope.Cloud).Projects && record.Region != "" && scope.Region != "" && !strings.EqualFold(record.Region, scope.Region))
	return other && len(c.Plan.Takes) == 0 && len(c.Tags) == 0
}

func (c *check) subject() *cloud.Resource { return c.Region.get(c.Subject) }

// stale reports whether a read is too old to go by.
func (c *check) stale(read, since time.Time) bool {
	if read.Before(c.oldest) {
		c.oldest = read
	}
	return read.Before(since) || c.now.Sub(read) >= Window
}
