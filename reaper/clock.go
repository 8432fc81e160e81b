package reaper

import (
	"context"
	"errors"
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

// justNow is a time that no read has followed yet.
func justNow() time.Time { return time.Now().Add(time.Nanosecond) }

// nextSecond rounds up, since tags hold whole seconds and no term may be cut short.
func nextSecond(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second).UTC() }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return ctx.Err() == nil
	}
}

// await reports whether signal was closed before ctx ended.
func await(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-signal:
		return true
	}
}

func interrupted(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

func cutShort(ctx context.Context, before string) string {
	if interrupted(ctx) {
		return "interrupted before " + before
	}
	return "time ran out before " + before + ": run it again, or raise --timeout"
}
