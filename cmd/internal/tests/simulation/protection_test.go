package simulation

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func (th *thing) update(edit func(*cloud.Resource)) { th.region.Update(th.Ref, edit) }

func setTag(th *thing, key, value string) {
	th.update(func(r *cloud.Resource) {
		if r.Tags == nil {
			r.Tags = map[string]string{}
		}
		r.Tags[key] = value
	})
}

func protect(th *thing) {
	th.protected = true
	setTag(th, keepTag, "true")
}

// expires reports whether a TTL is to take the model. One protected instance would
// then keep all of it, so the scene has none: cmd/internal/tests/e2e plays that case.
func (m *model) expires() bool { return m != nil && m.doomed && m.w.command.ttl }

func (m *model) perhapsProtect(th *thing) {
	w := m.w
	draw := w.random.IntN(80)
	if m.expires() && !th.storage && th.Kind != cloud.SecurityGroup {
		return
	}
	switch draw {
	case 0:
		protect(th)
	case 1:
		th.protected = true
		setTag(th, "permanent", "true")
	case 2:
		th.protected = true
		w.protectByPattern(th.ID)
	case 3, 4:
		setTag(th, keepTag, pick(w, "false", time.Now().Add(-3*day).Format(time.DateOnly)))
	case 5, 6, 7:
		w.afterPlan = append(w.afterPlan, func() { protect(th) })
	default:
		w.perhapsProtectAwkwardly(th)
	}
}

func (w *world) perhapsProtectAwkwardly(th *thing) {
	switch {
	case th.protected:
	case w.cloudOptions.Skew < 0 && w.twist("kept for two more hours", 5):
		th.protected = true
		setTag(th, keepTag, time.Now().Add(w.cloudOptions.Skew+2*time.Hour).UTC().Format(time.RFC3339))
	case th.Kind == cloud.Instance && w.isOpenStack() && w.twist("tag with two values", 4):
		th.protected = true
		th.region.SetQuirks(th.Ref, sim.Quirks{StringTags: "team=db,team=qa"})
		w.protectByPattern("team=db")
	case w.twist("protected by its owner's tag", 1):
		th.protected = true
		setTag(th, "owner", "qa")
		w.protectByPattern("owner=qa")
	case w.twist("protection that lapses", 2):
		protect(th)
		w.lapses = append(w.lapses, func() {
			th.protected, th.unapproved = false, true
			th.lapsedInRun = w.changes > 0
			th.update(func(r *cloud.Resource) { delete(r.Tags, keepTag) })
		})
	}
}

// protectByPattern gives reaper a pattern, perhaps as a hasty person writes it.
func (w *world) protectByPattern(pattern string) {
	c := &w.command
	c.protects = true
	if c.sloppy || !w.twist("sloppy protection", 25) {
		c.flags = append(c.flags, "--protect", pattern)
		return
	}
	c.sloppy = true
	pattern = vary(w, "-"+pattern, "- "+pattern, "stage-* "+pattern, "stage-*\n"+pattern+"\n", strings.ToUpper(pattern),
		`"`+pattern+`"`, "'"+pattern+"'", " "+strings.Replace(pattern, "=", " = ", 1))
	switch vary(w, "flag", "variable", "file") {
	case "flag":
		c.flags = append(c.flags, "--protect="+pattern)
	case "variable":
		w.t.Setenv("REAPER_PROTECT", pattern)
	default:
		dir := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "reaper")
		w.must(os.MkdirAll(dir, 0o700))
		w.must(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte("protect: "+strconv.Quote(pattern)+"\n"), 0o600))
	}
	w.twisted = append(w.twisted, strconv.Quote(pattern))
}

// refusesSloppyProtection reports whether reaper will not start. If it does, it must protect.
func (w *world) refusesSloppyProtection() bool {
	if !w.command.sloppy {
		return false
	}
	r := w.plan(trouble{})
	refused := r.code == 1 && r.requests == 0 && strings.Contains(strings.ToLower(r.stderr), "protect")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cover("sloppy protection refused", strconv.FormatBool(refused))
	return refused
}
