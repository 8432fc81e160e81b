package ec2

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/juju-reaper/reaper/cloud"
)

// action is one call of the API, with the token bucket that EC2 keeps for it in
// each account and region.
type action struct {
	// name is also the IAM action.
	name string
	bucket
}

func (a action) changes() bool {
	return a.bucket != reads && a.bucket != balancerReads && a.bucket != iamReads
}

type bucket struct{ burst, refillPerSecond int }

// Every listing is paged or filtered, which earns the larger of EC2's two
// buckets for reads.
var (
	reads         = bucket{100, 20}
	commonDeletes = bucket{100, 5}
	tagChanges    = bucket{100, 10}
	otherChanges  = bucket{50, 5}
)

var (
	getCallerIdentity          = action{"sts:GetCallerIdentity", reads}
	describeAddresses          = action{"ec2:DescribeAddresses", reads}
	describeInstanceAttribute  = action{"ec2:DescribeInstanceAttribute", reads}
	describeInstances          = action{"ec2:DescribeInstances", reads}
	describeNetworkInterfaces  = action{"ec2:DescribeNetworkInterfaces", reads}
	describeRegions            = action{"ec2:DescribeRegions", reads}
	describeSecurityGroupRules = action{"ec2:DescribeSecurityGroupRules", reads}
	describeSecurityGroups     = action{"ec2:DescribeSecurityGroups", reads}
	describeSnapshots          = action{"ec2:DescribeSnapshots", reads}
	describeVolumes            = action{"ec2:DescribeVolumes", reads}

	createTags                 = action{"ec2:CreateTags", tagChanges}
	deleteNetworkInterface     = action{"ec2:DeleteNetworkInterface", commonDeletes}
	deleteSecurityGroup        = action{"ec2:DeleteSecurityGroup", otherChanges}
	deleteSnapshot             = action{"ec2:DeleteSnapshot", commonDeletes}
	deleteTags                 = action{"ec2:DeleteTags", tagChanges}
	deleteVolume               = action{"ec2:DeleteVolume", commonDeletes}
	detachVolume               = action{"ec2:DetachVolume", otherChanges}
	modifyInstanceAttribute    = action{"ec2:ModifyInstanceAttribute", otherChanges}
	releaseAddress             = action{"ec2:ReleaseAddress", otherChanges}
	revokeSecurityGroupEgress  = action{"ec2:RevokeSecurityGroupEgress", otherChanges}
	revokeSecurityGroupIngress = action{"ec2:RevokeSecurityGroupIngress", otherChanges}
	terminateInstances         = action{"ec2:TerminateInstances", commonDeletes}

	// terminatedInstances is charged for each instance that a call names.
	terminatedInstances = action{"instances named in ec2:TerminateInstances", bucket{1000, 20}}
)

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
		s.limiters[a] = rate.NewLimiter(rate.Limit(a.refillPerSecond), a.burst*96/100)
	}
	return s.limiters[a]
}
