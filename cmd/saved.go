package cmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/plan"
)

func readSaved(ctx context.Context, path string) (*plan.Document, error) {
	// The path may be a pipe that nobody writes to.
	data, err := interruptibly(ctx, func() ([]byte, error) {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return io.ReadAll(io.LimitReader(f, plan.MaxSavedBytes+1))
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	if len(data) > plan.MaxSavedBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a plan", path, plan.MaxSavedBytes>>20)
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
	if flags.Changed("target") || flags.Changed("region") {
		return nil
	}
	cloudGiven := slices.ContainsFunc([]string{"cloud", "os-cloud", "profile", "juju-credential"}, flags.Changed)
	var errs []error
	set := func(name, value string) {
		if value != "" {
			errs = append(errs, flags.Set(name, value))
		}
	}
	oneTarget := !slices.ContainsFunc(saved.Scopes, func(s plan.Scope) bool { return s.Target != saved.Scopes[0].Target })
	for _, scope := range saved.Scopes {
		set("target", scope.Target)
		// Flags hold for every target, so several keep the file's own settings.
		if oneTarget {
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
	var text bytes.Buffer
	if err := view.Render(&text, doc, view.Options{Format: "json"}); err != nil {
		return err
	}
	f, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(text.Bytes())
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
