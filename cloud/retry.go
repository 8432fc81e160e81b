package cloud

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstBackoff  = 250 * time.Millisecond
	maxBackoff    = 8 * time.Second
	maxRetryAfter = time.Minute
)

// Retry calls try until it succeeds, fails in a way that is not Transient, or
// has been called attempts times. It returns the last error.
func Retry(ctx context.Context, attempts int, try func() error) error {
	for attempt := 1; ; attempt++ {
		err := try()
		if err == nil || ClassOf(err) != Transient || attempt >= attempts {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(Backoff(attempt, err)):
		}
	}
}

// Backoff returns the pause after the given number of failed attempts: doubling
// with jitter, and no shorter than err asks for, up to a minute.
func Backoff(attempt int, err error) time.Duration {
	pause := min(firstBackoff<<min(max(attempt-1, 0), 10), maxBackoff)
	pause = pause/2 + rand.N(pause/2)
	if e, ok := errors.AsType[*Error](err); ok {
		pause = max(pause, min(e.RetryAfter, maxRetryAfter))
	}
	return pause
}

// ErrExpired is the error of a change that was not sent, because the time given
// to SendOnceBy had passed.
var ErrExpired error = &Error{Class: Transient, Message: "its turn came too long after it was last read"}

type sendByKey struct{}

// SendOnceBy returns a context for a change that rests on a recent read. Under it,
// a Provider starts no changing request after the given time. It never repeats
// one that fails: the caller must read again before it tries again.
func SendOnceBy(ctx context.Context, latest time.Time) context.Context {
	return context.WithValue(ctx, sendByKey{}, latest)
}

// CheckUnexpired is a Provider's last step before it sends a changing request.
func CheckUnexpired(ctx context.Context) error {
	if ExpiresWithin(ctx, 0) {
		return ErrExpired
	}
	return nil
}

// ExpiresWithin reports whether a change would be too late after so long a wait.
func ExpiresWithin(ctx context.Context, wait time.Duration) bool {
	latest, limited := ctx.Value(sendByKey{}).(time.Time)
	return limited && time.Until(latest) < wait
}
