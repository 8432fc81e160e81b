package cmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

func readSaved(ctx context.Context, path string, timeout time.Duration) (*plan.Document, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	data, err := interruptibly(ctx, path, func() ([]byte, error) { return text.ReadFile(path, plan.MaxSavedBytes) })
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	doc, err := plan.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

// aimAtSaved points the flags at the saved plan's targets, cloud and regions,
// unless the command line says where to look. The run still checks the scope.
func aimAtSaved(flags *pflag.FlagSet, saved *plan.Document) error {
	if flags.Changed("target") || flags.Changed("region") || flags.Changed("lxd-project") {
		return nil
	}
	cloudGiven := slices.ContainsFunc([]string{"cloud", "os-cloud", "profile", "lxd-remote", "kube-context", "juju-credential"}, flags.Changed)
	var errs []error
	set := func(name, value string) {
		if value != "" {
			errs = append(errs, flags.Set(name, value))
		}
	}
	// What the controllers led to is found by following them again, with the same credentials.
	follows := !cloudGiven && slices.ContainsFunc(saved.Scopes, func(s plan.Scope) bool { return s.Followed })
	oneTarget := !slices.ContainsFunc(saved.Scopes, func(s plan.Scope) bool { return s.Target != saved.Scopes[0].Target })
	for _, scope := range saved.Scopes {
		set("target", scope.Target)
		if follows {
			continue
		}
		// Flags hold for every target, so several keep the file's own settings.
		if oneTarget && scope.Cloud == config.LXD {
			set("lxd-project", scope.Region)
		} else if oneTarget {
			set("region", scope.Region)
		}
		if scope.Target == "" && !cloudGiven {
			set("cloud", scope.Cloud)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("the plan's scopes are damaged, so make a new plan: %w", err)
	}
	return nil
}

// save replaces the file in one step, so that nobody reads half a plan.
func save(path string, doc *plan.Document) error {
	var content bytes.Buffer
	if err := view.Render(&content, doc, view.Options{Format: "json"}); err != nil {
		return err
	}
	if content.Len() > plan.MaxSavedBytes || text.CheckJSON(content.Bytes()) != nil {
		return errors.New("it would be too large for kill --plan to read: plan fewer models at a time")
	}
	f, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content.Bytes())
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// createBeside makes a private temporary file that can be renamed to path.
func createBeside(path string) (*os.File, error) {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".reaper-*")
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("folder %s: %w", filepath.Dir(path), pathErr.Err)
	}
	return f, err
}

// checkWritable finds out before a run what would otherwise fail after it.
func checkWritable(path string) error {
	f, err := createBeside(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}
