package juju

import (
	"context"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/reaper/internal/async"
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

// stageClock remembers when each model was first seen in a stage, so that a
// call which expired while it waited does not wait again.
type stageClock struct{ first sync.Map }

type modelStage struct {
	uuid string
	stage
}

func (c *stageClock) entered(uuid string, now stage) time.Time {
	first, _ := c.first.LoadOrStore(modelStage{uuid, now}, time.Now())
	return first.(time.Time)
}

// restart is for a destroy that was sent, after which Juju goes through its stages again.
func (c *stageClock) restart(uuid string) {
	c.first.Delete(modelStage{uuid, stageCloud})
	c.first.Delete(modelStage{uuid, stageRecord})
}

// finishesAlone waits while Juju is in its last stages, and reports whether the
// model left the list. A forced destroy that lands as 3.6 removes a model's record makes
// the model dying again, and leaves it half removed where no call can end it.
func (c *Controller) finishesAlone(ctx context.Context, uuid string) (bool, error) {
	for began := false; ; began = true {
		now, err := c.source.stage(ctx, uuid)
		if err != nil || now == stageEarlier || now == stageUnlisted {
			return now == stageUnlisted && began, err
		}
		if time.Since(c.stages.entered(uuid, now)) >= finishPatience {
			return false, nil
		}
		if !async.Sleep(ctx, finishPoll) {
			return false, ctx.Err()
		}
	}
}
