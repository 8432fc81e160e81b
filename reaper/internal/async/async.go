// Package async runs work in parallel, and waits within a context.
package async

import (
	"context"
	"errors"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// maxParallel is enough for every region of a cloud at once.
const maxParallel = 40

// Map returns work's result for each input, in the order of the inputs.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	outputs, _ := cloud.InParallel(maxParallel, inputs, func(input In) (Out, error) { return work(input), nil })
	return outputs
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return ctx.Err() == nil
	}
}

// Await reports whether signal was closed before ctx ended.
func Await(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-signal:
		return true
	}
}

// Interrupted tells a signal from the deadline.
func Interrupted(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// CutShort says what an ended ctx came before.
func CutShort(ctx context.Context, before string) string {
	if Interrupted(ctx) {
		return "interrupted before " + before
	}
	return "time ran out before " + before + ": run it again, or raise --timeout"
}
