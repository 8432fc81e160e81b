package e2e

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// chatService answers 200 to whatever is posted to one path.
type chatService struct {
	http.RoundTripper
	path, reply string
	query, body string
}

func (c *chatService) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path != c.path {
		return c.RoundTripper.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	c.query, c.body = request.URL.RawQuery, string(body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(c.reply))}, err
}

// announceBy sweeps a model that is due, and checks that a clock starts only with exit 0.
func (w *world) announceBy(wantCode int, setting, value string) *result {
	w.t.Helper()
	shop := w.lasting(w.controller(jujusim.Options{}), "shop", "4h")
	before := w.tags()
	r := w.run(wantCode, "sweep", "--account", w.account, "--ttl-tags", "--grace", "1d", "--yes", setting, value)
	if wantCode != 0 {
		w.wantTags(before)
	} else if w.run(0, "status").model(shop.uuid).Mark == nil {
		w.t.Error("the model is not marked")
	}
	return r
}

func TestAReplyThatTellsOfAFailureStartsNoClock(t *testing.T) {
	const generic, connector = "/hooks/canary", "/webhookb2/a@b/IncomingWebhook/canary/c"
	for _, c := range []struct {
		path, reply string
		code        int
	}{
		{generic, "ok", 0},
		{generic, "1", 0},
		{generic, `{"ok":true,"error":null,"errors":[ ],"text":"the model error-test failed"}`, 0},
		{generic, `{"errcode":0,"errmsg":"ok","code":200}`, 0},
		{connector, "1", 0},
		{generic, `{"ok":false,"warning":"canary"}`, 1},
		{generic, `{"error":"channel_not_found"}`, 1},
		{generic, `{"errcode":310000}`, 1},
		{generic, `{"status":"error"}`, 1},
		{generic, "invalid_token", 1},
		{generic, "Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 413", 1},
		{generic, "\n<!DOCTYPE html><title>Sign in</title>", 1},
		{connector, "Summary or Text is required.", 1},
	} {
		t.Run(c.reply, func(t *testing.T) {
			simulate(t, sim.Options{}, func(w *world) {
				w.host.Transport = &chatService{RoundTripper: w.host.Transport, path: c.path, reply: c.reply}
				if r := w.announceBy(c.code, "--notify-url", closedPort+c.path); strings.Contains(r.stdout+r.stderr, "canary") {
					w.t.Errorf("the URL or the reply is shown: %s", r.stderr)
				}
			})
		})
	}
}

func TestEachChatGetsWhatItTakes(t *testing.T) {
	const text = "Juju model `shop` of `admin` is past its TTL"
	const card = `"type":"message","attachments":[{"contentType":"application/vnd.microsoft.card.adaptive",` +
		`"content":{"type":"AdaptiveCard","version":"1.2","body":[{"type":"TextBlock","text":"` + text
	for path, want := range map[string]struct{ onlyKey, has, query string }{
		"/workflows/9f/triggers/manual/paths/invoke":                                  {"", card, "sig=a%2Fb"},
		"/powerautomate/automations/direct/workflows/9f/triggers/manual/paths/invoke": {"", card, "sig=a%2Fb"},
		"/v1/spaces/AAAA/messages":                                                    {"text", text, "sig=a%2Fb"},
		"/api/webhooks/123/token":                                                     {"content", text, "sig=a%2Fb&wait=true"},
		"/api/webhooks/123/token/slack":                                               {"text", text, "sig=a%2Fb"},
	} {
		simulate(t, sim.Options{}, func(w *world) {
			chat := &chatService{RoundTripper: w.host.Transport, path: path}
			w.host.Transport = chat
			w.announceBy(0, "--notify-url", closedPort+path+"?sig=a%2Fb")
			var body map[string]json.RawMessage
			w.must(json.Unmarshal([]byte(chat.body), &body))
			wantText(w.t, chat.body, want.has)
			if keys := slices.Sorted(maps.Keys(body)); want.onlyKey != "" && !slices.Equal(keys, []string{want.onlyKey}) {
				w.t.Errorf("%s got the keys %v", path, keys)
			}
			if chat.query != want.query {
				w.t.Errorf("%s got the query %s", path, chat.query)
			}
		})
	}
}

func TestAMailCommandStartsAClockOnlyIfEveryStepSucceeds(t *testing.T) {
	if _, err := os.Stat("/bin/bash"); err != nil {
		t.Skip("needs a shell with pipefail")
	}
	for command, code := range map[string]int{
		`jq -r .text | mail -s reaper team@example.com`:           1,
		`text=$(jq -r .text); echo "$text" | mail -s reaper team`: 1,
		`echo "$NOTICE_TEXT" | mail -s reaper team@example.com`:   0,
	} {
		simulate(t, sim.Options{}, func(w *world) {
			// This host has no program but a mail that takes anything.
			bin := w.t.TempDir()
			w.must(os.WriteFile(filepath.Join(bin, "mail"), []byte("#!/bin/sh\nread -r line\nprintf %s \"$line\" >\"$0.box\"\n"), 0o700))
			w.t.Setenv("PATH", bin)
			w.announceBy(code, "--notify-command", command)
			if code == 0 {
				wantText(w.t, check.Read(w.t, filepath.Join(bin, "mail.box")), "Juju model `shop`", "reaper keep")
			}
		})
	}
}
