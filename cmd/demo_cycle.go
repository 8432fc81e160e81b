package cmd

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/rules"
)

// chatPath is where the demo's webhook listens.
const chatPath = "/chat"

// ServeHTTP is the simulated cloud, and beside it a webhook that stands for the team's chat.
func (b *sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text string }
	switch {
	case r.URL.Path != chatPath:
		b.cloud.ServeHTTP(w, r)
	case json.NewDecoder(r.Body).Decode(&message) != nil:
		w.WriteHeader(http.StatusBadRequest)
	default:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.chat = append(b.chat, message.Text)
	}
}

// newChat returns what has been posted since it was last called.
func (b *sandbox) newChat() (lines string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, text := range b.chat {
		lines += fmt.Sprintf("\n# In the team's chat: %s\n", text)
	}
	b.chat = nil
	return lines
}

// passADay backdates the marks, since nobody would sit through a grace.
func (b *sandbox) passADay() {
	now := time.Now()
	for _, r := range b.cloud.Resources() {
		if r.Tags[plan.TagMark] != "" {
			b.cloud.Update(r.Ref(), func(r *cloud.Resource) {
				r.Tags[plan.TagMark] = rules.Due{Model: r.Tags[rules.TagModel], Notice: plan.Mark{At: now.Add(-day - time.Hour), Due: now.Add(-time.Hour)}}.Value()
			})
		}
	}
}
