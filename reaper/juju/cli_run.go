package juju

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/config/text"
)

// snapJuju is where the snap installs the command. Cron's PATH lacks it.
var snapJuju = "/snap/bin/juju"

const maxMessageBytes = 1 << 20

// errAccepted ends a command that has done its part and would now only wait.
var errAccepted = errors.New("accepted")

// command is one run of juju.
type command struct {
	args    []string
	timeout time.Duration
	// until, if it is printed, ends the run as a success.
	until string
	// store replaces the user's client store.
	store string
}

// commandError is juju's own word on why it failed.
type commandError struct{ command, message string }

func (e *commandError) Error() string { return "juju " + e.command + ": " + e.message }

func findJuju() (string, error) {
	for _, name := range []string{"juju", snapJuju} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("its account has no stored password and the juju command is not on PATH or in /snap/bin: install it, or pass saved output with --record")
}

// execJuju has no shell and no input, and writes to pipes, because a confined
// snap may not write to this process's files.
func execJuju(ctx context.Context, store string, args []string, stdout, stderr io.Writer) error {
	path, err := findJuju()
	if err != nil {
		return err
	}
	process := exec.CommandContext(ctx, path, args...)
	process.Stdout, process.Stderr, process.WaitDelay = stdout, stderr, time.Second
	process.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "JUJU_MODEL=") || strings.HasPrefix(entry, "JUJU_CONTROLLER=")
	}), "JUJU_DATA="+store)
	return process.Run()
}

// failureLine finds the error even after "Destroying model", which has no line
// end, and that of a removal, which may have no "ERROR".
var failureLine = regexp.MustCompile(`(?m)ERROR .*|^removing .* failed: .*`)

// run returns what juju printed.
func (c *cli) run(parent context.Context, cmd command) (stdout []byte, stderr string, err error) {
	timeout := cmp.Or(cmd.timeout, callTimeout)
	bounded, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(bounded)
	defer stop(nil)
	out := &capture{limit: maxReplyBytes, until: cmd.until, stop: stop}
	messages := &capture{limit: maxMessageBytes, until: cmd.until, stop: stop}
	err = c.Run(ctx, cmp.Or(cmd.store, c.storeDir), cmd.args, out, messages)
	c.Log.DebugContext(parent, "juju command", "args", cmd.args, "ok", err == nil)
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errAccepted), err == nil && cause == nil:
		return out.data, string(messages.data), nil
	case parent.Err() == nil && bounded.Err() != nil:
		return nil, "", fmt.Errorf("juju %s did not finish within %s, and may be waiting for `juju login`: %w", cmd.args[0], text.FormatDuration(timeout), cause)
	case cause != nil:
		return nil, "", fmt.Errorf("juju %s: %w", cmd.args[0], cause)
	}
	// Only the error is passed on: the other lines can hold a login code.
	return nil, "", &commandError{cmd.args[0], cmp.Or(failureLine.FindString(string(messages.data)), err.Error())}
}

// capture keeps a stream of bounded size.
type capture struct {
	data  []byte
	limit int
	until string
	stop  context.CancelCauseFunc
}

func (c *capture) Write(p []byte) (int, error) {
	if len(c.data)+len(p) > c.limit {
		err := fmt.Errorf("its output is larger than %d MiB, the most that reaper reads", c.limit>>20)
		c.stop(err)
		return 0, err
	}
	c.data = append(c.data, p...)
	if c.until != "" && bytes.Contains(c.data, []byte(c.until)) {
		c.stop(errAccepted)
	}
	return len(p), nil
}
