package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// longestReply is far more than any receipt needs.
const longestReply = 1 << 20

// post asks again only where the answer says that nothing was taken, so that nobody hears twice.
func post(ctx context.Context, client *http.Client, address string, m message) error {
	hook, err := url.Parse(address)
	if err != nil {
		return errors.New("is not a URL")
	}
	body, err := bodyFor(hook.Path, m)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, withConfirmation(*hook), bytes.NewReader(body))
	if err != nil {
		return errors.New("is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return errors.New(unreached(err))
	}
	defer response.Body.Close()

	answered := fmt.Sprintf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return &cloud.Error{Message: answered, Class: cloud.Transient, RetryAfter: time.Duration(seconds) * time.Second}
	}
	if response.StatusCode/100 != 2 {
		return errors.New(answered)
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	if err != nil {
		return errors.New(answered + ", and broke off")
	}
	// The reply is not shown, since it may repeat the URL.
	if !isReceipt(hook.Path, strings.TrimSpace(string(reply))) {
		return errors.New(answered + ", but its reply is no receipt: post to it by hand to see why")
	}
	return nil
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

// A reply in plain text has only its words to tell by. A web page is a proxy's, or a sign-in form.
var (
	failureWords = regexp.MustCompile(`(?i)\b(fail(ed|ure)?|errors?|invalid|denied|forbidden|unauthori[sz]ed|rejected|not[ _]found)(\b|_)`)
	webPage      = regexp.MustCompile(`(?i)^<(!doctype html|html)`)
)

// isReceipt judges the body of a 2xx. Several services answer so when they have dropped the message.
func isReceipt(path, reply string) bool {
	if teamsConnector.MatchString(path) {
		return reply == "1" || reply == ""
	}
	var keys map[string]json.RawMessage
	if json.Unmarshal([]byte(reply), &keys) != nil {
		return !failureWords.MatchString(reply) && !webPage.MatchString(reply)
	}
	for key, value := range keys {
		if tellsOfFailure(strings.ToLower(key), strings.Trim(string(value), `"`)) {
			return false
		}
	}
	return true
}

func tellsOfFailure(key, value string) bool {
	switch key {
	case "ok", "success":
		return value == "false"
	case "error", "errors", "errcode":
		return !slices.Contains([]string{"", "null", "false", "0", "[]", "{}"}, strings.Join(strings.Fields(value), ""))
	case "status", "code":
		number, _ := strconv.Atoi(value)
		return number >= http.StatusBadRequest || failureWords.MatchString(value)
	default:
		return false
	}
}

// A chat is known by the path of its webhook, which stays the same in every national cloud and behind a relay.
var (
	teamsWorkflow  = regexp.MustCompile(`/workflows/[^/]+/triggers/[^/]+/paths/invoke/?$`)
	teamsConnector = regexp.MustCompile(`/IncomingWebhook/`)
	googleChat     = regexp.MustCompile(`/v1/spaces/[^/]+/messages/?$`)
	discord        = regexp.MustCompile(`/api(/v\d+)?/webhooks/\d+/[^/]+/?$`)
	discordAsSlack = regexp.MustCompile(`/api(/v\d+)?/webhooks/\d+/[^/]+/slack/?$`)
)

// bodyFor returns the message as the webhook at a path takes it.
func bodyFor(path string, m message) ([]byte, error) {
	switch {
	case teamsWorkflow.MatchString(path):
		return json.Marshal(withCard(m))
	case googleChat.MatchString(path), discordAsSlack.MatchString(path):
		return json.Marshal(map[string]string{"text": m.Text}) // Google refuses any key that it does not know
	case discord.MatchString(path):
		return json.Marshal(map[string]string{"content": m.Text})
	default:
		return json.Marshal(m)
	}
}

// withConfirmation has Discord answer only once it has saved the message.
func withConfirmation(hook url.URL) string {
	if discord.MatchString(hook.Path) {
		query := hook.Query()
		query.Set("wait", "true")
		hook.RawQuery = query.Encode()
	}
	return hook.String()
}

// teamsMessage has the Adaptive Card that Teams' templates post. A flow of one's own can still read reaper's keys.
type teamsMessage struct {
	message
	Type        string          `json:"type"`
	Attachments json.RawMessage `json:"attachments"`
}

const cardForm = `[{
	"contentType": "application/vnd.microsoft.card.adaptive",
	"content": {"type": "AdaptiveCard", "version": "1.2", "body": [{"type": "TextBlock", "text": %s, "wrap": true}]}
}]`

func withCard(m message) teamsMessage {
	text, _ := json.Marshal(m.Text) // a string always can be
	return teamsMessage{message: m, Type: "message", Attachments: fmt.Appendf(nil, cardForm, text)}
}
