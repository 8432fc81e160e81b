package ec2

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/juju-reaper/reaper/cloud"
)

// action is one call of an API, by the name that IAM has for it.
type action string

// These are the actions that anything treats apart from the others.
const (
	getCallerIdentity      action = "sts:GetCallerIdentity"
	terminateInstances     action = "ec2:TerminateInstances"
	deleteNetworkInterface action = "ec2:DeleteNetworkInterface"
	deleteSecurityGroup    action = "ec2:DeleteSecurityGroup"
	deleteSnapshot         action = "ec2:DeleteSnapshot"
	deleteVolume           action = "ec2:DeleteVolume"
	releaseAddress         action = "ec2:ReleaseAddress"
	deleteLoadBalancer     action = "elasticloadbalancing:DeleteLoadBalancer"
	// terminatedInstances is charged for each instance that a call names.
	terminatedInstances action = "instances named in ec2:TerminateInstances"
)

// iamSpelling turns "*ec2.DeleteVolumeInput" into "ec2:DeleteVolume". Two packages are not named as IAM names their services.
var iamSpelling = strings.NewReplacer("*", "", "Input", "", ".", ":", "elasticloadbalancingv2", "elasticloadbalancing", "resourcegroupstaggingapi", "tag")

// actionOf goes by the type that the SDK has for a request.
func actionOf[In any](in *In) action { return action(iamSpelling.Replace(fmt.Sprintf("%T", in))) }

var readingVerb = regexp.MustCompile(`:(Describe|Get|List)`)

func (a action) changes() bool { return !readingVerb.MatchString(string(a)) }

// bucket is the token bucket that AWS keeps for an action in each account and region.
type bucket struct{ burst, refillPerSecond int }

var usualBuckets = map[string]struct{ reads, changes bucket }{
	// Every listing is paged or filtered, which earns the larger of EC2's two buckets for reads.
	"ec2":                  {bucket{100, 20}, bucket{50, 5}},
	"sts":                  {reads: bucket{100, 20}},
	"elasticloadbalancing": {bucket{40, 10}, bucket{20, 3}},
	"tag":                  {reads: bucket{40, 10}},
	"iam":                  {bucket{30, 10}, bucket{10, 3}}, // it publishes no rates, so these are modest
}

func (a action) bucket() bucket {
	switch a {
	case terminateInstances, deleteNetworkInterface, deleteSnapshot, deleteVolume:
		return bucket{100, 5}
	case "ec2:CreateTags", "ec2:DeleteTags":
		return bucket{100, 10}
	case terminatedInstances:
		return bucket{1000, 20}
	default:
		service, _, _ := strings.Cut(string(a), ":")
		if a.changes() {
			return usualBuckets[service].changes
		}
		return usualBuckets[service].reads
	}
}

// pace waits until the action's bucket holds that many tokens, and takes them.
func (s *session) pace(ctx context.Context, a action, tokens int) error {
	// Limiter.Wait fails early when it foresees the deadline, which would have
	// callers spin until then.
	reservation := s.limiter(a).ReserveN(time.Now(), tokens)
	delay := reservation.Delay()
	if delay == 0 {
		return nil
	}
	if a.changes() && cloud.ExpiresWithin(ctx, delay) {
		reservation.Cancel()
		return cloud.ErrExpired
	}
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		reservation.Cancel()
		return ctx.Err()
	}
}

func (s *session) limiter(a action) *rate.Limiter {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limiters[a] == nil {
		// Requests bunch up on the way, so a little of the burst is held back.
		s.limiters[a] = rate.NewLimiter(rate.Limit(a.bucket().refillPerSecond), a.bucket().burst*96/100)
	}
	return s.limiters[a]
}
