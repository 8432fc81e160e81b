package reaper

import (
	"context"
	"time"
)

// budget is a deadline that stands still while a person is being asked.
type budget struct{ deadline time.Time }

func newBudget(timeout time.Duration) *budget { return &budget{deadline: time.Now().Add(timeout)} }

func (b *budget) context(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, b.deadline)
}

func (b *budget) pause(ask func() bool) bool {
	left := time.Until(b.deadline)
	defer func() { b.deadline = time.Now().Add(left) }()
	return ask()
}

// nextSecond rounds up, since tags hold whole seconds and no term may be cut short.
func nextSecond(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second).UTC() }
