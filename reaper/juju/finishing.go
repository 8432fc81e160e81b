package juju

import (
	"context"
	"time"
)

const (
	// finishPatience is how long Juju may stay in one of its last stages before it counts as stuck there.
	finishPatience = 20 * time.Second
	finishPoll     = time.Second
)

// stage is how far Juju's own teardown of a model has come.
type stage int

const (
	stageEarlier stage = iota
	stageCloud
	stageRecord
	// stageUnlisted comes early for its owner, who loses access as the removal begins.
	stageUnlisted
)

// stageOf is for Juju before 4.0, whose last stages are the cloud's teardown and the record's removal.
func stageOf(life, message string) stage {
	switch {
	case life == "dead":
		return stageRecord
	case life == "dying" && message == "tearing down cloud environment":
		return stageCloud
	}
	return stageEarlier
}

// finishesAlone waits while Juju is in its last stages, and reports whether the
// model left the list. A forced destroy that lands as 3.6 removes a model's record makes
// the model dying again, and leaves it half removed where no call can end it.
func (c *Controller) finishesAlone(ctx context.Context, uuid string) (bool, error) {
	var last stage
	var entered time.Time
	for {
		now, err := c.source.stage(ctx, uuid)
		if err != nil || now == stageEarlier || now == stageUnlisted {
			return now == stageUnlisted && last > stageEarlier, err
		}
		if now > last {
			last, entered = now, time.Now()
		} else if time.Since(entered) >= finishPatience {
			return false, nil
		}
		select {
		case <-time.After(finishPoll):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
