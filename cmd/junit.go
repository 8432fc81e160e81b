package cmd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/juju-reaper/reaper/cmd/view"
	"github.com/juju-reaper/reaper/config"
	"github.com/juju-reaper/reaper/plan"
)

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
