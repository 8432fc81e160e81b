package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
)

// stop is one command of the demo, and what is said before it.
type stop struct {
	say  string
	args []string
	// before, if set, changes the scene first.
	before func(*sandbox)
}

// leakTour fits about two screens, and so does expiryTour.
var leakTour = []stop{
	{say: "Who fills the quota, and what would free it?", args: []string{"status"}},
	{say: "Sweep up the leaked model, the duplicate and the ghost.", args: []string{"sweep", "--include", "ghosts", "--yes", "--wait", "--quiet"}},
	{say: "Where did that model go?", args: []string{"why", "zaza-91c2", "--quiet"}},
	{say: "An offer holds old-ci in destroying. End it, and wait for the cloud's word.", args: []string{"kill", "old-ci", "--break-offers", "--yes", "--wait", "--quiet"}},
}

var nightlySweep = []string{"sweep", "--ttl-tags", "--grace", "24h", "--yes", "--wait", "--quiet"}

var expiryTour = []stop{
	{say: "Two models are past their tag reaper-ttl. The nightly sweep only warns.", args: nightlySweep},
	{say: "One of them is needed for another week.", args: []string{"keep", "perf", "--for", "7d", "--reason", "benchmarks", "--quiet"}},
	{say: "A day later, the same sweep takes the model that nobody kept.", args: nightlySweep, before: (*sandbox).passADay},
	{say: "What happened to it, and who did it?", args: []string{"history", "try-it"}},
}

func (a *app) demoCommand() *cobra.Command {
	command := withFlags(&cobra.Command{
		Use:   "demo [expiry]",
		Short: "Try the real commands on a simulated cloud",
		Long: `Run status, sweep, why and kill on a simulated cloud and controller that have a
leaked model, a duplicate instance, a ghost machine and a stuck model. It uses
loopback only, and none of your credentials, config, Juju client or journal.`,
		Example: `  reaper demo
  reaper demo expiry     # two models fall due: one is held, and the other goes
  reaper demo --cloud ec2
  reaper demo --serve    # then paste what it prints into another shell`,
		ValidArgs: []string{"expiry"},
	}, []string{"cloud"})
	command.Flag("cloud").Usage = "the `TYPE` of cloud to simulate: openstack (the default), ec2, lxd or kubernetes"
	serve := command.Flags().Bool("serve", false, "keep it up until interrupted, and print how to reach it")
	command.RunE = func(_ *cobra.Command, args []string) error {
		expiry := slices.Equal(args, []string{"expiry"})
		if len(args) > 0 && !expiry {
			return usagef("demo takes the word expiry or none, and was given %q", strings.Join(args, " "))
		}
		kinds := slices.Concat([]string{config.OpenStack}, config.Given(command.Flags(), "cloud"))
		box, err := openSandbox(kinds[len(kinds)-1])
		if err != nil {
			return fmt.Errorf("cannot start the demo: %w", err)
		}
		defer box.close()
		if *serve {
			return a.serveDemo(command.Context(), box)
		}
		if expiry {
			box.tidy()
			return a.showDemo(command.Context(), box, expiryTour)
		}
		if box.cloud.Cluster() != nil {
			return a.showDemo(command.Context(), box, clusterTour)
		}
		return a.showDemo(command.Context(), box, leakTour)
	}
	return command
}

func (a *app) showDemo(ctx context.Context, box *sandbox, tour []stop) error {
	restore, err := box.enter()
	defer restore()
	if err != nil {
		return err
	}
	fmt.Fprintln(a.Stdout, "# This cloud and its Juju controller are simulated. Nothing real is touched.")
	// The commands keep the screens, and lose any other way to the network.
	inside := &app{Host: Host{Stdin: a.Stdin, Stdout: a.Stdout, Stderr: a.Stderr}, out: a.out, err: a.err}
	for _, stop := range tour {
		if box.cloud.Name() == config.LXD {
			stop.say = strings.Replace(stop.say, ", the duplicate", "", 1)
		}
		if stop.before != nil {
			stop.before(box)
		}
		fmt.Fprintf(a.Stdout, "\n# %s\n$ reaper %s\n", stop.say, cloud.Command(stop.args...))
		if code := inside.run(ctx, stop.args); code != 0 {
			return exitStatus(code)
		}
		for _, message := range box.newChat() {
			view.Aside(a.Stdout, "In the team's chat: "+message, a.out.options(&config.Config{}))
		}
	}
	_, err = fmt.Fprintln(a.Stdout, "\n# Also try: reaper demo expiry, reaper demo --serve, and reaper doctor.")
	return err
}

func (a *app) serveDemo(ctx context.Context, box *sandbox) error {
	if _, err := fmt.Fprint(a.Stdout, box.script()); err != nil {
		return err
	}
	fmt.Fprintln(a.Stderr, "Paste those lines into another shell, and try reaper status there. Ctrl-C ends the demo.")
	<-ctx.Done()
	return nil
}
