// Package notify delivers a sweep's notices to a webhook or a command. Neither
// the URL nor the command, which may hold a secret too, appears in its errors.
package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"strconv"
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

// To returns what delivers a notice to all that are given, or nil if none is.
// A nil transport is the network.
func To(url, command string, transport http.RoundTripper) func(context.Context, reaper.Notice) error {
	if url == "" && command == "" {
		return nil
	}
	// A redirect would turn the POST into a GET that succeeds, or take it to another host.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return func(ctx context.Context, notice reaper.Notice) error {
		body, err := json.Marshal(struct {
			Text string `json:"text"`
			reaper.Notice
		}{view.NoticeText(notice), notice})
		if err == nil && url != "" {
			err = within(ctx, "--notify-url", func(ctx context.Context) error {
				return cloud.Retry(ctx, attempts, func() error { return post(ctx, client, url, body) })
			})
		}
		if err == nil && command != "" {
			err = within(ctx, "--notify-command", func(ctx context.Context) error { return run(ctx, command, append(body, '\n')) })
		}
		return err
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

// post asks again only where the answer says that nothing was taken, so that nobody hears twice.
func post(ctx context.Context, client *http.Client, url string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return errors.New("is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return errors.New(unreached(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	refusal := &cloud.Error{Message: fmt.Sprintf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))}
	if response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		refusal.Class, refusal.RetryAfter = cloud.Transient, time.Duration(seconds)*time.Second
	}
	return refusal
}

// unreached uses none of the error's own words, which repeat the URL.
func unreached(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "names a host that cannot be found"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "has a certificate that this machine does not trust"
	}
	return "could not be reached: check the address, and any proxy"
}

// run gives the command nothing of a model but its stdin, so that no name meets a shell.
func run(ctx context.Context, command string, body []byte) error {
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		shell = exec.CommandContext(ctx, "cmd", "/C", command)
	}
	shell.Stdin, shell.WaitDelay = bytes.NewReader(body), time.Second
	if err := shell.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("failed (%w): try it by hand, since its output is not shown", err)
	}
	return nil
}
