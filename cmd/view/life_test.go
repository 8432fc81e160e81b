package view

import (
	"errors"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/journal"
)

func killOf(models ...plan.Model) *plan.Document {
	doc := &plan.Document{Purpose: plan.Kill, Selected: true}
	for _, m := range models {
		m.UUID, m.Action = m.Name+"-uuid", plan.Delete
		doc.Models = append(doc.Models, m)
		doc.Resources = append(doc.Resources, plan.Item{Kind: cloud.Instance, ID: m.Name, ModelUUID: m.UUID, Action: plan.Delete})
	}
	return doc
}

func rendered(t *testing.T, doc *plan.Document) string {
	var screen strings.Builder
	if err := Render(&screen, doc, Options{Format: "tabular"}); err != nil {
		t.Fatal(err)
	}
	return screen.String()
}

func TestThePlanAndThePromptOpenWithWhatIsRunning(t *testing.T) {
	alive := func(name string, units *int) plan.Model {
		return plan.Model{Name: name, State: plan.StateAlive, Units: units}
	}
	for want, doc := range map[string]*plan.Document{
		"Model shop is alive, with 3 units.":                         killOf(alive("shop", new(3))),
		"Model shop is alive, with no units.":                        killOf(alive("shop", new(0))),
		"Model shop is alive, with units that could not be counted.": killOf(alive("shop", nil)),
		"Model shop is gone from Juju.":                              killOf(plan.Model{Name: "shop", State: plan.StateGone}),
		"Alive: 3 of 4 models, with at least 3 units; Juju has not said of 1 more.": killOf(
			alive("a", new(1)), alive("b", new(2)), alive("c", nil), plan.Model{Name: "d", State: plan.StateUnknown}),
	} {
		for _, got := range []string{rendered(t, doc), Question(doc, Options{})} {
			if !strings.HasPrefix(got, want+"\n") {
				t.Errorf("want %q first, got:\n%s", want, got)
			}
		}
	}
	if got := Question(killOf(alive("shop", nil)), Options{}); !strings.HasSuffix(got, "\nDelete 1 resource of shop? This cannot be undone. [y/N] ") {
		t.Errorf("the prompt is %q", got)
	}
}

func TestAnInterruptedRunSaysHowToFinish(t *testing.T) {
	doc := killOf(plan.Model{Name: "shop"})
	for _, interrupted := range []bool{true, false} {
		doc.Run = &plan.Run{Interrupted: interrupted}
		if got := rendered(t, doc); strings.Contains(got, "same command again finishes the job") != interrupted {
			t.Errorf("interrupted %t:\n%s", interrupted, got)
		}
	}
}

func TestMessagesWrapOnATerminalAndKeepTheirCommandWhole(t *testing.T) {
	const message = "it may be another model with the same name, so run reaper kill shop --no-juju"
	for width, want := range map[int]string{
		0:  "reaper: " + message + "\n",
		40: "reaper: it may be another model with the\n  same name, so run\n  reaper kill shop --no-juju\n",
	} {
		var got strings.Builder
		if Failure(&got, errors.New(message), Options{Width: width}); got.String() != want {
			t.Errorf("at %d columns:\n%s", width, &got)
		}
	}
}

func TestHistoryListsOnlyWhatNoLaterRunFinished(t *testing.T) {
	unfinished := func(model string) journal.Episode {
		return journal.Episode{Event: "unfinished", ModelUUID: model, Left: []plan.Item{{Kind: cloud.Port, ID: "port-of-" + model}}}
	}
	var got strings.Builder
	history := &journal.History{Events: []journal.Episode{unfinished("shop"), unfinished("blog"), {Event: "deleted", ModelUUID: "shop"}}}
	if err := RenderHistory(&got, history, Options{}); err != nil || strings.Contains(got.String(), "port-of-shop") || !strings.Contains(got.String(), "port-of-blog") {
		t.Errorf("%v:\n%s", err, &got)
	}
}
