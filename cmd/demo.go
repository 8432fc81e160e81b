package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config"
)

var nightlySweep = []string{"sweep", "--ttl-tags", "--grace", "24h", "--yes", "--wait"}

// tour is what the demo says and runs.
var tour = []struct {
	say  string
	args []string
	// before, if set, changes the scene first.
	before func(*sandbox)
}{
	{say: "Who uses what, and where do Juju and the cloud disagree?", args: []string{"status"}},
	{say: "Model old-ci is stuck in destroying. What would it take to end it?", args: []string{"plan", "old-ci", "--break-offers"}},
	{say: "Carry that out, and wait until the cloud confirms it.", args: []string{"kill", "old-ci", "--break-offers", "--yes", "--wait"}},
	{say: "Sweep up the leaked model, the duplicate and the ghost.", args: []string{"sweep", "--include", "ghosts", "--yes", "--wait"}},
	{say: "Two models are past their tag reaper-ttl. The nightly sweep only warns their owners.", args: nightlySweep},
	{say: "One of them is needed for another week.", args: []string{"keep", "perf", "--for", "7d", "--reason", "release benchmarks"}},
	{say: "What expires when?", args: []string{"status", "--ttl-tags"}},
	{say: "A day later, the same sweep takes the model that nobody kept.", args: nightlySweep, before: (*sandbox).passADay},
	{say: "What happened, and who did it?", args: []string{"history"}},
	{say: "The live models and the bystanders still stand.", args: []string{"status"}},
}

func (a *app) demoCommand() *cobra.Command {
	command := withFlags(&cobra.Command{
		Use:   "demo",
		Short: "Try the real commands on a simulated cloud",
		Long: `Run status, plan, kill and sweep on a simulated cloud and controller that have a
leaked model, a duplicate instance, a ghost machine and a stuck model. Then see
two models fall due: both are announced, one is held, and the other goes. It
uses loopback only, and none of your credentials, config, Juju client or
journal.`,
		Example: `  reaper demo
  reaper demo --cloud ec2
  reaper demo --serve    # then paste what it prints into another shell`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, []string{"cloud"})
	command.Flag("cloud").Usage = "the `TYPE` of cloud to simulate: openstack (the default), ec2 or lxd"
	serve := command.Flags().Bool("serve", false, "keep it up until interrupted, and print how to reach it")
	command.RunE = func(*cobra.Command, []string) error {
		kinds := slices.Concat([]string{config.OpenStack}, config.Given(command.Flags(), "cloud"))
		box, err := openSandbox(kinds[len(kinds)-1])
		if err != nil {
			return fmt.Errorf("cannot start the demo: %w", err)
		}
		defer box.close()
		if *serve {
			return a.serveDemo(command.Context(), box)
		}
		return a.showDemo(command.Context(), box)
	}
	return command
}

func (a *app) showDemo(ctx context.Context, box *sandbox) error {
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
		fmt.Fprint(a.Stdout, box.newChat())
	}
	_, err = fmt.Fprintln(a.Stdout, "\n# Try your own commands on it: reaper demo --serve\n# Check a real cloud: reaper doctor")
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
