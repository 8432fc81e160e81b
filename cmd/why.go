package cmd

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/juju"
)

func (a *app) whyCommand() *cobra.Command {
	// Whom a sweep tells has no bearing on what it does.
	policyFlags := slices.DeleteFunc(slices.Clone(sweepFlags), func(name string) bool { return strings.HasPrefix(name, "notify-") })
	return onModels(&cobra.Command{
		Use:        "why MODEL|RESOURCE",
		Short:      "Explain whose something is, and what would become of it",
		SuggestFor: []string{"explain", "describe", "show", "inspect"},
		Long: `Say whose a model or a resource is, what a kill and the next sweep would do with
it, by which rule, and what would change that. Of what has gone, the journal
tells who deleted it, when and why. Give a name or an id. It changes nothing.`,
		Example: `  reaper why shop
  reaper why i-0a1b2c3d4e5f67890
  reaper why shop --target ci --format json`,
		Annotations: exits("0    it was found, in the cloud, in Juju or in the journal", "1    it was not, or not everything could be seen"),
		RunE:        a.why,
	}, commonFlags, removalFlags, policyFlags)
}

// inquiry is one run of why. It makes the plan of a sweep, and then that of a kill for each model that it meets.
type inquiry struct {
	*app
	cfg    *config.Config
	began  time.Time
	answer reaper.Answer
	// controller is the one that the argument names, if any.
	controller string
	// records are read once, since they may come from a pipe.
	records map[string][]plan.RecordedModel
}

func (a *app) why(command *cobra.Command, args []string) error {
	if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
		return usagef("name one model or resource, by its name or its id")
	}
	ctx, flags := command.Context(), command.Flags()
	q := &inquiry{app: a, began: time.Now(), records: map[string][]plan.RecordedModel{}}
	q.answer = reaper.Answer{Format: plan.Format, Asked: args[0], Created: q.began.UTC().Truncate(time.Second)}
	var err error
	if q.cfg, err = loadConfig(ctx, flags); err != nil {
		return err
	}
	if err := q.askOfSweep(ctx); err != nil {
		// The journal needs no credentials.
		q.answer.Errors = append(q.answer.Errors, plan.Problem{Detail: err.Error()})
	}
	q.askOfKills(ctx, flags)
	if stateDir, err := config.StateDir(); err == nil {
		q.answer.ReadHistory(stateDir)
	}
	return q.report()
}

// explain makes one plan, as that command would.
func (q *inquiry) explain(ctx context.Context, cfg *config.Config, purpose plan.Purpose, s selection) (doc *plan.Document, found []plan.Explanation, err error) {
	r := request{selection: s, records: q.records, do: func(ctx context.Context, job reaper.Job) (doc *plan.Document) {
		// The next sweep is of everything, and one model's fate can turn on the others'.
		if purpose == plan.Sweep {
			job.Selection = plan.Selection{}
		}
		doc, found = reaper.Explain(ctx, job, purpose, q.answer.Asked)
		return doc
	}}
	if doc, err = q.carryOut(ctx, cfg, r, q.began); err == nil {
		q.answer.NoteTrouble(doc)
	}
	return doc, found, err
}

func (q *inquiry) askOfSweep(ctx context.Context) error {
	var s selection
	// A resource's name may have a colon too.
	if ref, err := plan.ParseModelRef(q.answer.Asked); err == nil && slices.Contains(fromStore((*juju.Store).ControllerNames), ref.Controller) {
		q.controller = ref.Controller
		s.models = []plan.ModelRef{{Controller: ref.Controller, Name: "*"}}
	}
	doc, found, err := q.explain(ctx, q.cfg, plan.Sweep, s)
	if err != nil {
		return err
	}
	q.answer.Created = doc.Created
	q.answer.Scopes = doc.Scopes
	q.answer.Controllers = doc.Controllers
	q.answer.Subjects = found
	if len(found) == 0 {
		// They tell of the places that were not searched.
		q.answer.Warnings = append(q.answer.Warnings, doc.Doubts...)
	}
	return nil
}

func (q *inquiry) askOfKills(ctx context.Context, flags *pflag.FlagSet) {
	minAge, _ := takeMinAge(flags)
	cfg := *q.cfg
	cfg.Targets = slices.Clone(cfg.Targets)
	for i := range cfg.Targets {
		cfg.Targets[i].Policy = cfg.Targets[i].Policy.ForKill(minAge)
	}
	kills := map[string]killPlan{}
	for i, subject := range q.answer.Subjects {
		// No kill is about what stands beside no model, so the sweep's reason holds for all of them.
		if subject.Model == nil {
			q.answer.Subjects[i].Kill = subject.Sweep
			continue
		}
		uuid := subject.Model.UUID
		if _, planned := kills[uuid]; !planned {
			kills[uuid] = q.planKill(ctx, &cfg, uuid)
		}
		q.answer.Subjects[i].Kill = kills[uuid].fateOf(subject)
	}
}

// killPlan is what the kill of one model would do, or else why it would not start.
type killPlan struct {
	found   []plan.Explanation
	failure string
}

func (q *inquiry) planKill(ctx context.Context, cfg *config.Config, uuid string) killPlan {
	doc, found, err := q.explain(ctx, cfg, plan.Kill, selection{models: []plan.ModelRef{{Controller: q.controller, UUID: uuid}}})
	if err != nil {
		q.answer.Errors = append(q.answer.Errors, plan.Problem{Detail: err.Error()})
		return killPlan{failure: err.Error()}
	}
	if len(doc.Scopes) == 0 && len(doc.Errors) > 0 {
		return killPlan{failure: doc.Errors[0].Detail}
	}
	return killPlan{found: found}
}

// fateOf is nil for what has gone since the sweep's plan.
func (k killPlan) fateOf(subject plan.Explanation) *plan.Fate {
	if k.failure != "" {
		return &plan.Fate{Action: plan.Keep, Ruling: plan.Ruling{Reason: plan.ReasonUnread, Rule: string(plan.ReasonUnread), Detail: k.failure}}
	}
	return list.First(k.found, subject.IsAbout).Kill
}

func (q *inquiry) report() error {
	answer := &q.answer
	if len(answer.Subjects)+len(answer.History)+len(answer.Errors) == 0 {
		answer.Errors = []plan.Problem{{Detail: "no model or resource has the name or id " + answer.Asked +
			", in the cloud or in this machine's journal: give a whole name and no glob; reaper status -v lists what there is"}}
	}
	options := q.out.options(q.cfg)
	options.Quiet = q.cfg.Quiet
	if err := view.RenderAnswer(q.Stdout, answer, options); err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	trouble := &plan.Document{Errors: answer.Errors, Warnings: answer.Warnings}
	view.Diagnostics(q.Stderr, trouble, q.err.options(q.cfg))
	return exitStatus(trouble.ExitCode(false))
}
