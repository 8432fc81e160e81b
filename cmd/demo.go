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

// tour is what the demo says and runs.
var tour = []struct {
	say  string
	args []string
}{
	{"Who uses what, and where do Juju and the cloud disagree?", []string{"status"}},
	{"Model old-ci is stuck in destroying. What would it take to end it?", []string{"plan", "old-ci", "--break-offers"}},
	{"Carry that out, and wait until the cloud confirms it.", []string{"kill", "old-ci", "--break-offers", "--yes", "--wait"}},
	{"Sweep up the leaked model, the duplicate and the ghost.", []string{"sweep", "--include", "ghosts", "--yes", "--wait"}},
	{"The live models and the bystanders still stand.", []string{"status"}},
}

func (a *app) demoCommand() *cobra.Command {
	command := withFlags(&cobra.Command{
		Use:   "demo",
		Short: "Try the real commands on a simulated cloud",
		Long: `Run status, plan, kill and sweep on a simulated cloud and controller that hold a
leaked model, a duplicate instance, a ghost machine and a stuck model. It uses
loopback only, and none of your credentials, config, Juju client or journal.`,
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
		fmt.Fprintf(a.Stdout, "\n# %s\n$ reaper %s\n", stop.say, cloud.Command(stop.args...))
		if code := inside.run(ctx, stop.args); code != 0 {
			return exitStatus(code)
		}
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
