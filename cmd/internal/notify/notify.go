// Package notify delivers a sweep's notices to a webhook or a command. Neither
// the URL nor the command, which may hold a secret too, appears in its errors.
package notify

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/reaper"
)

const (
	// patience bounds the delivery of one notice on one channel.
	patience = 30 * time.Second
	attempts = 3
)

// message is a notice with its wording, under the key that Slack and Mattermost show.
type message struct {
	Text string `json:"text"`
	reaper.Notice
}

// To returns what delivers a notice to all that are given, or nil if none is.
// A nil transport is the network.
func To(url, command string, transport http.RoundTripper) func(context.Context, reaper.Notice) error {
	if url == "" && command == "" {
		return nil
	}
	// A redirect would turn the POST into a GET that succeeds, or take it to another host.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return func(ctx context.Context, notice reaper.Notice) error {
		m := message{Text: view.NoticeText(notice), Notice: notice}
		if url != "" {
			err := within(ctx, "--notify-url", func(ctx context.Context) error {
				return cloud.Retry(ctx, attempts, func() error { return post(ctx, client, url, m) })
			})
			if err != nil {
				return err
			}
		}
		if command == "" {
			return nil
		}
		return within(ctx, "--notify-command", func(ctx context.Context) error { return run(ctx, command, m) })
	}
}

func within(ctx context.Context, setting string, deliver func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch err := deliver(ctx); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not finish: %w", setting, ctx.Err())
	default:
		return fmt.Errorf("%s %w", setting, err)
	}
}
