package notify

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
)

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
