package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
)

// app is the Host with what is known of its streams.
type app struct {
	Host
	out, err screen
	// format is the output's, once the settings have been read.
	format string
}

func newApp(host Host) *app {
	a := &app{Host: host, out: screenOf(host.Stdout), err: screenOf(host.Stderr)}
	a.Stdin = cmp.Or[io.Reader](host.Stdin, strings.NewReader(""))
	a.Stdout = cmp.Or(host.Stdout, io.Discard)
	a.Stderr = sharedWriter{cmp.Or(host.Stderr, io.Discard), make(chan struct{}, 1)}
	return a
}

// screen is what a stream can show.
type screen struct {
	terminal bool
	width    int
	// redraws means that it understands escape codes.
	redraws bool
}

func screenOf(stream io.Writer) screen {
	file, isFile := stream.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return screen{}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return screen{terminal: true, width: cmp.Or(max(width, 0), 80), redraws: os.Getenv("TERM") != "dumb"}
}

func (s screen) options(cfg *config.Config) view.Options {
	return view.Options{
		Format: cfg.Format, Verbose: cfg.Verbose, Now: time.Now(),
		Width: s.width, Color: s.redraws && os.Getenv("NO_COLOR") == "",
	}
}

// sharedWriter lets the log and the progress write to one stream.
type sharedWriter struct {
	w    io.Writer
	lock chan struct{}
}

func (s sharedWriter) Write(p []byte) (int, error) {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	return s.w.Write(p)
}

// logger is nil without --debug.
func (a *app) logger(cfg *config.Config) *slog.Logger {
	if !cfg.Debug {
		return nil
	}
	return slog.New(slog.NewTextHandler(a.Stderr, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				attr.Value = slog.StringValue(view.Clean(attr.Value.String()))
			}
			return attr
		},
	}))
}

// interruptibly returns when read does or ctx ends. Opening or reading a pipe
// cannot be cancelled, so it is then left to end with the process.
func interruptibly[T any](ctx context.Context, what string, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
	}
	// A read that heeds ctx has the better account of what it was waiting for.
	select {
	case err := <-done:
		return value, err
	case <-time.After(100 * time.Millisecond):
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return none, fmt.Errorf("--timeout passed while waiting for %s: if that is a pipe, check what writes to it", what)
	}
	return none, fmt.Errorf("interrupted while waiting for %s", what)
}

// loadConfig is bounded by --timeout or its variable, since the file may be a pipe.
func loadConfig(ctx context.Context, flags *pflag.FlagSet) (*config.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, config.Timeout(flags))
	defer cancel()
	return interruptibly(ctx, "the config file", func() (*config.Config, error) { return config.Load(flags) })
}
