package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// order is the command that an estate's operator runs, and its config file.
type order struct {
	sweep bool
	// expires means that a sweep gives test-* a TTL of 8 hours, and grace that it warns first.
	expires, grace bool
	// takesControllers means that it gives every model that TTL, and passes --kill-controller.
	takesControllers bool
	// patterns means that the TTLs are by pattern, and longer for a colleague's models and for names that end in -1.
	patterns bool
	// olderThan means that a kill has --older-than, and leavesController that its --all-models lacks --kill-controller.
	olderThan, leavesController bool
	// by is how a kill selects, and named is the one model that it means, if any.
	by    selector
	named *resident
	// typedAccount means that --account is on the command line, and asksAll that each controller is.
	typedAccount, asksAll bool
	include               []string

	// selection is what kill, wait and plan share.
	selection []string
	config    string
}

// minAge keeps what was made today from tomorrow's kill, and not from the next.
const minAge = 36 * time.Hour

type selector string

const (
	byUUID       selector = "UUID"
	byName       selector = "name"
	byTag        selector = "tag"
	byMyGlob     selector = "glob"
	byAnyGlob    selector = "glob of every owner"
	byController selector = "controller"
)

func (e *estate) chooseVerb() {
	o := &e.order
	o.sweep = e.chance(50)
	if !o.sweep {
		o.by = pick(e.world, byUUID, byUUID, byUUID, byName, byTag, byMyGlob, byAnyGlob, byController)
		e.cover("command", "kill by "+string(o.by))
		// A kill of one named model has less to show.
		o.olderThan = e.option("kill --older-than", o.by != byUUID, 50)
		o.leavesController = e.option("kill of a controller's models alone", o.by == byController, 50)
		return
	}
	o.expires = e.chance(70)
	o.grace = o.expires && e.chance(45)
	// A busy run is the only one of its estate, so it cannot wait out a grace.
	if e.mode == busy {
		o.grace, o.takesControllers = false, o.expires && e.chance(60)
	}
	o.patterns = e.option("TTLs by pattern", o.expires && !o.takesControllers, 45)
	e.cover("command", fmt.Sprintf("sweep (TTL %t; grace %t)", o.expires, o.grace))
}

// option decides on a part of the order. It draws no number, so that the rest of a seed's estate stays as it was.
func (e *estate) option(name string, fits bool, percent uint64) bool {
	if !fits || e.hash(name)%100 >= percent {
		return false
	}
	e.cover("command", name)
	return true
}

func (o *order) killsController() bool { return o.by == byController && !o.leavesController }

// skips reports whether the kill selects in a way that passes over what is held, protected or young.
func (o *order) skips() bool { return !o.sweep && o.by != byUUID && o.by != byName }

func (o *order) age() []string {
	if !o.olderThan {
		return nil
	}
	return []string{"--older-than", minAge.String()}
}

func (e *estate) writeOrder() {
	o := &e.order
	o.selection = e.selectInEstate()
	if o.asksAll = o.by != byController && e.chance(30); o.asksAll {
		o.selection = append(o.selection, e.everyController()...)
	}
	if o.typedAccount = e.chance(20); o.typedAccount {
		o.selection = append(o.selection, "--account", e.cloud.Account())
	}
	if e.isLXD() && e.chance(30) {
		o.selection = append(o.selection, "--lxd-project", "all")
	}
	words := []string{"load-balancers", "workload-volumes", "name-matches"}
	if o.sweep {
		words = append(words, "ghosts")
	}
	if o.sweep && e.mode == busy {
		words = append(words, "unrecorded")
	}
	if o.include = slices.DeleteFunc(words, func(string) bool { return e.chance(50) }); len(o.include) > 0 {
		o.selection = append(o.selection, "--include", strings.Join(o.include, ","))
	}

	o.config = "protect: [\"prod-*\"]\n"
	if !o.sweep {
		o.config += "older-than: 90d\n" // which is for sweeps
	}
	if o.expires || e.chance(60) {
		o.config += "account: \"" + e.cloud.Account() + "\"\n"
	}
	if o.patterns {
		o.config += "ttl-tags: true\n" + `ttl: {"*": 90d, "test-*": 8h, "alice/test-*": 60d, "*-1": 60d}` + "\n"
	} else if o.expires {
		o.config += "ttl-tags: true\nttl: 8h\nmatch: \"test-*\"\n"
	}
	if o.takesControllers {
		o.config = strings.Replace(o.config, "test-*", "*", 1)
	}
	if o.grace {
		o.config += "grace: 23h\nnotify-url: " + webhook + "\n"
	}
	dir := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "reaper")
	e.must(os.MkdirAll(dir, 0o700))
	e.must(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(o.config), 0o600))
}

// everyController names them one by one, or as all.
func (e *estate) everyController() (flags []string) {
	if e.seed%2 == 0 {
		e.cover("command", "-c all")
		return []string{"-c", "all"}
	}
	for _, s := range e.seats[:len(e.seats)-1] {
		flags = append(flags, "-c", s.name)
	}
	return flags
}

func (e *estate) selectInEstate() []string {
	o, last := &e.order, e.residents[len(e.residents)-1]
	if o.by == byName && !last.home.known() || o.by == byTag && last.away != "" {
		o.by = byUUID
	}
	switch o.by {
	case byUUID:
		o.named = last
		return []string{last.uuid}
	case byName:
		o.named = last
		return []string{last.home.name + ":" + last.owner + "/" + last.name}
	case byTag:
		o.named = last
		return []string{"--tag", "ci-run=" + last.suffix()}
	case byMyGlob:
		return []string{"test-*"}
	case byAnyGlob:
		return []string{"*/test-*"}
	case byController:
		return []string{"-c", e.seats[0].name, "--all-models"}
	}
	return nil
}

func (o *order) line() []string {
	args := append([]string{"kill"}, o.selection...)
	if o.sweep {
		args[0] = "sweep"
	}
	if o.killsController() || o.takesControllers {
		args = append(args, "--kill-controller")
	}
	args = append(args, o.age()...)
	return append(args, "--yes", "--wait", "--timeout", "5m", "--format", "json")
}

func (o *order) includes(word string) bool { return slices.Contains(o.include, word) }
