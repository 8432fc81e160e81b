package cmd

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/juju-reaper/reaper/cmd/internal/notify"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper"
	"github.com/juju-reaper/reaper/reaper/juju"
)

var errNoGrounds = errors.New("there is no Juju controller to ask, so nothing can be proven an orphan: " +
	"set JUJU_DATA or -c, sweep by age with --ttl, or pass --no-juju to only list the models")

// wiring builds one command's adapters, without using the network.
type wiring struct {
	host      Host
	cfg       *config.Config
	selection selection
	saved     *plan.Document
	log       *slog.Logger
	// needsGrounds refuses a target that could never prove anything an orphan.
	// groundless notes that there is one.
	needsGrounds, groundless bool
	// store is opened only if needed, and is nil where there is no Juju client.
	store  func() (*juju.Store, error)
	opened []*juju.Controller
	// consulted holds each target's controllers, by its name.
	consulted map[string][]*juju.Controller
	// records is by list of paths, since targets may share stdin.
	records map[string][]plan.RecordedModel

	mu sync.Mutex
	// warnings are about settings that the adapters passed over.
	warnings []string
}

func (w *wiring) warn(warning string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.warnings = append(w.warnings, warning)
}

func (w *wiring) warned() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(w.warnings)))
}

func (a *app) newWiring(cfg *config.Config, s selection, saved *plan.Document) *wiring {
	return &wiring{
		host: a.Host, cfg: cfg, selection: s, saved: saved, log: a.logger(cfg),
		store: sync.OnceValues(juju.OpenStore), records: map[string][]plan.RecordedModel{}, consulted: map[string][]*juju.Controller{},
	}
}

func (w *wiring) close() {
	for _, controller := range w.opened {
		controller.Close()
	}
}

// targets lets one target of several fail in the run, where it does not stop the rest.
func (w *wiring) targets(ctx context.Context) ([]reaper.Target, error) {
	var targets []reaper.Target
	for _, t := range w.cfg.Targets {
		target, err := w.target(ctx, t)
		if err != nil && (len(w.cfg.Targets) == 1 || ctx.Err() != nil) {
			return nil, err
		}
		if err != nil {
			target = reaper.Target{Name: t.Name, Policy: t.Policy, Connect: func(context.Context) (reaper.Coverage, error) { return reaper.Coverage{}, err }}
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (w *wiring) target(ctx context.Context, t config.Target) (reaper.Target, error) {
	target := reaper.Target{Name: t.Name, Policy: t.Policy, Notify: notify.To(t.NotifyURL, t.NotifyCommand, w.host.Transport)}
	controllers, err := w.controllers(t)
	if err != nil {
		return target, err
	}
	follower, err := w.newFollower(t, controllers)
	if err != nil {
		return target, err
	}
	target.Connect = follower.cover
	if len(controllers)+len(t.Records)+len(t.Policy.DeadControllers) == 0 && !t.NoJuju && !t.Policy.Expires() {
		if w.needsGrounds {
			return target, errNoGrounds
		}
		w.groundless = true
	}
	for _, controller := range controllers {
		target.Controllers = append(target.Controllers, controller)
	}
	if err := w.addAside(t, &target); err != nil {
		return target, err
	}
	target.ProjectsChosen = len(t.LXDProjects) > 0
	target.Files, err = w.readRecords(ctx, t.Records)
	return target, err
}

func (w *wiring) readRecords(ctx context.Context, paths []string) ([]plan.RecordedModel, error) {
	key := strings.Join(paths, "\x00")
	if models, read := w.records[key]; read || len(paths) == 0 {
		return slices.Clone(models), nil
	}
	models, err := interruptibly(ctx, "--record "+strings.Join(paths, ", "), func() ([]plan.RecordedModel, error) {
		return juju.ReadFiles(paths, w.host.Stdin)
	})
	if err == nil {
		w.records[key] = models
	}
	return models, err
}
