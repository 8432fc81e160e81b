// Package async runs work in parallel, and waits within a context.
package async

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxParallel is enough for every region of a cloud at once.
const maxParallel = 40

// Map returns work's result for each input, in the order of the inputs.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, input := range inputs {
		group.Go(func() error {
			outputs[i] = work(input)
			return nil
		})
	}
	_ = group.Wait() // no worker returns an error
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
