package cloud

import (
	"context"
	"sync/atomic"
)

// Moment orders the reads of this process. Unlike times, no two are equal.
type Moment uint64

var moments atomic.Uint64

// NextMoment is later than every Moment so far.
func NextMoment() Moment { return Moment(moments.Add(1)) }

type lookKey struct{}

// InLook makes the reads under ctx part of a look that began at a Moment. Providers
// that share their listings may answer them from any that was begun since.
func InLook(ctx context.Context, began Moment) context.Context {
	return context.WithValue(ctx, lookKey{}, began)
}

// LookBegan returns the Moment after which a listing must have begun to answer a read.
func LookBegan(ctx context.Context) Moment {
	if began, ok := ctx.Value(lookKey{}).(Moment); ok {
		return began
	}
	return NextMoment()
}
