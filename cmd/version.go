package cmd

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// A release sets these through the linker.
var version, commit string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Show the version and commit",
		Example:           "  reaper version",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "reaper version", versionLine())
			return err
		},
	}
}

func versionLine() string {
	var builtVersion, builtCommit string
	if info, ok := debug.ReadBuildInfo(); ok {
		builtVersion = strings.Trim(info.Main.Version, "()")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				builtCommit = setting.Value
			}
		}
	}
	// "go install" records no commit, but an untagged version ends with it.
	if parts := strings.Split(builtVersion, "-"); builtCommit == "" && len(parts) >= 3 {
		builtCommit = parts[len(parts)-1]
	}
	return fmt.Sprintf("%s (commit %.12s, %s, %s/%s)", cmp.Or(version, builtVersion, "devel"),
		cmp.Or(commit, builtCommit, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
