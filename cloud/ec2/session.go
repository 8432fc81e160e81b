package ec2

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/time/rate"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	requestTimeout = 30 * time.Second
	attempts       = 5
	signInAttempts = 3
)

// session is what all the requests to one region share.
type session struct {
	region      string
	credentials aws.CredentialsProvider
	log         *slog.Logger

	mu       sync.Mutex
	limiters map[action]*rate.Limiter
	clock    time.Time // the Date of the latest reply
}

func newSession(cfg aws.Config, log *slog.Logger, region string) *session {
	return &session{region: region, credentials: cfg.Credentials, log: log, limiters: map[action]*rate.Limiter{}}
}

// configure returns cfg for a client of the region, which repeats nothing and has each reply checked.
func (s *session) configure(cfg aws.Config) aws.Config {
	cfg.Region, cfg.RetryMaxAttempts = s.region, 0
	cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), s.checkReplies)
	return cfg
}

// call makes one request through op, a method of an SDK client. The SDK's own
// retries are off, so that each attempt is paced and no retry quota runs out.
// With an error comes an empty reply, never nil.
func call[In, Out, Opt any](ctx context.Context, s *session, op func(context.Context, *In, ...Opt) (*Out, error), in *In) (*Out, error) {
	a := actionOf(in)
	limit := attempts
	if a == getCallerIdentity {
		limit = signInAttempts
	} else if a.changes() {
		limit = 1
	}
	var out *Out
	renewed := false
	err := cloud.Retry(ctx, limit, func() error {
		for {
			keys, err := s.attempt(ctx, a, func(ctx context.Context) (err error) {
				out, err = op(ctx, in)
				return err
			})
			cache, cached := s.credentials.(*aws.CredentialsCache)
			if renewed || !cached || !keys.CanExpire || !isExpired(err) {
				return err
			}
			// AWS may call temporary keys expired before our clock does.
			renewed = true
			cache.Invalidate()
		}
	})
	if err != nil {
		return new(Out), err
	}
	return out, nil
}

// perform is call for a request whose reply tells nothing more than its success.
func perform[In, Out, Opt any](ctx context.Context, s *session, op func(context.Context, *In, ...Opt) (*Out, error), in *In) error {
	_, err := call(ctx, s, op, in)
	return err
}

// attempt sends a request once, and returns the keys that signed it.
func (s *session) attempt(ctx context.Context, a action, send func(context.Context) error) (aws.Credentials, error) {
	if err := s.pace(ctx, a, 1); err != nil {
		return aws.Credentials{}, s.cutShort(a, err)
	}
	keys, err := s.retrieve(ctx)
	if err == nil && a.changes() {
		err = cloud.CheckUnexpired(ctx)
	}
	if err == nil {
		bounded, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		err = s.classify(a, send(bounded), keys)
	}
	if err != nil && ctx.Err() != nil {
		return keys, s.cutShort(a, ctx.Err())
	}
	return keys, err
}

// cutShort is the error of a request whose caller stopped waiting.
func (s *session) cutShort(a action, cause error) error {
	return fmt.Errorf("%w: %w", cloud.Errorf(cloud.Transient, "%s in %s got no answer", a, s.region), cause)
}
