package simulation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// command is what the operator asks for.
type command struct {
	sweep, ttl, saved   bool
	keepStorage, unlock bool
	include             []string
	selection           []string
	// flags are those that planning needs too.
	flags []string
	first manner
	// refused means that a safeguard must stop it.
	refused bool
	// twice has two processes run it at once.
	twice bool
	// edited means that somebody has added deletes to its saved plan.
	edited bool
	// protects means that it has a pattern to protect.
	protects bool
	// sloppy means that a protection is written so that reaper may refuse to start.
	sloppy bool
}

// manner is what may differ between the first run and the rerun.
type manner struct {
	wait, prompt bool
	timeout      time.Duration
	output       []string
}

var (
	asJSON  = []string{"--format", "json"}
	patient = manner{wait: true, timeout: 15 * time.Minute, output: asJSON}
	hurried = manner{wait: true, timeout: time.Minute, output: asJSON}
)

func (c *command) includes(word string) bool { return slices.Contains(c.include, word) }

func (w *world) chooseCommand() {
	c := &w.command
	c.sweep, c.keepStorage, c.unlock = w.chance(45), w.chance(15), w.chance(50)
	c.ttl = c.sweep && w.chance(35)
	// The plan of a sweep that cannot see is not saved.
	c.saved = w.chance(15) && (!c.sweep || !w.jujuOptions.Ordinary)
	words, name := []string{"addresses", "snapshots", "name-matches"}, "kill"
	if c.sweep {
		words, name = append(words, "unrecorded", "ghosts", "stuck"), "sweep"
	}
	if c.ttl {
		name += " --ttl"
	}
	if w.cover("command", name); c.saved {
		w.cover("command", "saved plan")
	}
	c.include = slices.DeleteFunc(words, func(string) bool { return w.chance(45) })
	if len(c.include) > 0 {
		c.flags = append(c.flags, "--include", strings.Join(c.include, ","))
	}
	if c.keepStorage {
		c.flags = append(c.flags, "--keep-storage")
	}
	if c.unlock {
		c.flags = append(c.flags, "--unlock")
	}
	if len(w.cloudOptions.Regions) > 1 && w.isLXD() {
		c.flags = append(c.flags, "--lxd-project", "all")
	} else if len(w.cloudOptions.Regions) > 1 {
		c.flags = append(c.flags, "--region", "all")
	}
	c.first = manner{wait: w.chance(70), timeout: pick(w, 5*time.Second, 40*time.Second, 3*time.Minute, 3*time.Minute), output: asJSON}
	if w.chance(20) {
		c.first.output = []string{"--debug", "-v", "--format", pick(w, "tabular", "yaml", "markdown")}
	}
}

// chooseCompany has a person answer a prompt, or a second process run beside the first.
func (w *world) chooseCompany() {
	switch c := &w.command; {
	case w.launching: // neither could know of a launch in flight
	case !c.saved && w.twist("prompt", 18):
		c.first.prompt = true
	case !c.refused && w.twist("two at once", 8):
		// A taker is sure to beat only the reads of the process that freed its prey.
		c.twice, w.takers = true, nil
	}
}

func planFile() string { return filepath.Join(os.Getenv("HOME"), "plan.json") }

func (c *command) line(how manner) []string {
	args := slices.Concat([]string{"kill"}, c.selection, c.flags)
	switch {
	case c.saved:
		args = append([]string{"kill", "--plan", planFile()}, c.consent()...)
	case c.sweep:
		args[0] = "sweep"
	}
	if how.wait {
		args = append(args, "--wait")
	}
	if !how.prompt {
		args = append(args, "--yes")
	}
	return slices.Concat(args, []string{"--timeout", how.timeout.String()}, how.output)
}

// consent returns the flags of kill that a saved plan does not carry.
func (c *command) consent() []string {
	return slices.DeleteFunc(slices.Clone(c.flags), func(flag string) bool { return flag != "--unlock" && flag != "--break-offers" })
}
