package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// shells are tried in turn for one that has pipefail, which older versions of dash lack.
var shells = []string{"/bin/sh", "/bin/bash", "bash"}

// run gives the command a model's names only on stdin and in a variable, so that none is parsed by a shell.
func run(ctx context.Context, command string, m message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	shell, err := shellFor(ctx, command)
	if err != nil {
		return err
	}
	shell.Env = append(os.Environ(), "NOTICE_TEXT="+m.Text)
	shell.Stdin = bytes.NewReader(append(body, '\n'))
	shell.WaitDelay = time.Second
	if err := shell.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("failed (%w): try it by hand, since its output is not shown", err)
	}
	return nil
}

// shellFor returns a shell that fails if any step of the command does. Where there is
// no jq, "jq -r .text | mail" mails nothing, and a plain shell calls that a success.
func shellFor(ctx context.Context, command string) (*exec.Cmd, error) {
	if runtime.GOOS == "windows" {
		return exec.CommandContext(ctx, "cmd", "/C", command), nil
	}
	if !strings.Contains(strings.ReplaceAll(command, "||", ""), "|") {
		return exec.CommandContext(ctx, "/bin/sh", "-e", "-c", command), nil
	}
	for _, shell := range shells {
		if exec.CommandContext(ctx, shell, "-o", "pipefail", "-c", ":").Run() == nil {
			return exec.CommandContext(ctx, shell, "-e", "-o", "pipefail", "-c", command), nil
		}
	}
	return nil, errors.New("has a pipeline, and no shell here can tell whether all of it succeeds: install bash")
}
