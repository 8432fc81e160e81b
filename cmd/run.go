package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
)

// Host is what a command sees of the outside, besides files and the environment.
type Host struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Interactive means that a person reads Stderr and answers on Stdin.
	Interactive bool
	// Transport reaches the clouds and webhooks, and Dial the controllers. Nil is the network.
	Transport http.RoundTripper
	Dial      func(ctx context.Context, network, addr string) (net.Conn, error)
	// Juju runs the juju command on a client store. Nil is the real one.
	Juju func(ctx context.Context, store string, args []string, stdout, stderr io.Writer) error
}

// Main runs the process's own command line, and returns the exit code.
func Main() int {
	// A run waits for the cloud far more than it computes, so memory is the dearer of the two.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(60)
	}
	// With a handler, a write to a closed pipe fails instead of ending a kill half-way.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cancel(exitFor(<-signals))
		os.Exit(int(exitFor(<-signals)))
	}()
	return Run(ctx, os.Args[1:], Host{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Interactive: screenOf(os.Stdin).terminal && screenOf(os.Stderr).terminal,
	})
}

// Run runs one command in this process, and returns its exit code. Cancelling
// ctx interrupts it as Ctrl-C does.
func Run(ctx context.Context, args []string, host Host) int {
	return newApp(host).run(ctx, args)
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.rootCommand()
	// Cobra keeps flag completions in a global for ever, so only a shell's request registers them.
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		completeFlags(root)
	}
	// Cobra takes nil to mean the process's arguments.
	root.SetArgs(append([]string{}, args...))
	command, err := root.ExecuteContextC(ctx)

	code, reported := exitCode(ctx, err)
	if !reported {
		view.Failure(a.Stderr, err, a.err.options(&config.Config{}))
		a.reportUnmadeCheck(command, args, err)
		if _, misused := errors.AsType[usageError](err); misused {
			fmt.Fprintf(a.Stderr, "See '%s --help'.\n", command.CommandPath())
		}
	}
	return code
}

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

const (
	exitInterrupted exitStatus = 130
	exitTerminated  exitStatus = 143
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func exitFor(s os.Signal) exitStatus {
	if s == syscall.SIGTERM {
		return exitTerminated
	}
	return exitInterrupted
}

// usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

var errNoConsent = errors.New("there is no terminal to ask on: pass --yes to go ahead, or --dry-run to see the plan")

// exitCode is the one place where an error becomes an exit code. It also
// reports whether the user has been told already.
func exitCode(ctx context.Context, err error) (code int, reported bool) {
	status, reported := errors.AsType[exitStatus](err)
	reported = reported || err == nil
	switch {
	case errors.Is(context.Cause(ctx), exitTerminated):
		return int(exitTerminated), reported
	case ctx.Err() != nil:
		return int(exitInterrupted), reported
	case reported:
		return int(status), true
	case errors.Is(err, errNoConsent), errors.Is(err, config.ErrAccountConflict):
		return plan.ExitRefused, false
	}
	return plan.ExitUnseen, false
}

// reportUnmadeCheck gives CI a test in error, since it may pass over an empty report.
func (a *app) reportUnmadeCheck(command *cobra.Command, args []string, err error) {
	if command.Flags().Lookup("check") != nil && (a.format == config.JUnit || asksForJUnit(args)) {
		doc := &plan.Document{Errors: []plan.Problem{{Detail: err.Error()}}}
		_ = view.Render(a.Stdout, doc, view.Options{Format: config.JUnit}) // the command has failed already
	}
}

// asksForJUnit reads on past a bad flag, where the command's own parsing stops.
func asksForJUnit(args []string) bool {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags, flags.Usage = true, func() {}
	config.AddFlags(flags, "format")
	_ = flags.Parse(args) // the command has said what is wrong
	formats := config.Given(flags, "format")
	return len(formats) > 0 && formats[len(formats)-1] == config.JUnit
}
