package config

import (
	"slices"
	"strings"
)

// shape is how many values a setting takes.
type shape int

const (
	single shape = iota // the last one counts
	toggle              // true or false
	list                // repeatable, and split at commas
	whole               // repeatable, and never split
)

// reach is where a setting may be given, each place adding to those after it.
type reach int

const (
	inTarget    reach = iota // under a target in the file
	inFile                   // at the file's top level
	inVariable               // in a REAPER_* variable
	asConsent                // on the command line, since it gives consent
	asSelection              // on the command line, since it chooses models
)

// setting is a flag, and with it a config key and a variable.
type setting struct {
	name, short string
	group       string
	shape       shape
	reach       reach
	// check returns the canonical form of one value. Nil accepts any.
	check   func(string) (string, error)
	choices []string
	// synonyms are other tools' words for the choices.
	synonyms map[string]string
	// hint is for whoever gives a word that is near no choice.
	hint   string
	isPath bool
	// secret means that no message may repeat the value.
	secret   bool
	fallback string
	// usage holds the name of the value in backquotes, as pflag expects.
	usage string
}

var settings = slices.Concat(
	grouped("Models",
		setting{name: "tag", shape: whole, reach: asSelection, check: checkTag, usage: "select each model with `KEY=VALUE` on a resource or in its config; repeat to require several"},
		setting{name: "all-models", shape: toggle, reach: asSelection, usage: "select every model of the controllers given with -c"},
	),
	grouped("Where",
		setting{name: "cloud", choices: []string{OpenStack, EC2, LXD}, synonyms: map[string]string{"aws": EC2},
			hint:  ": to give a cloud's name, use --os-cloud, --lxd-remote or --juju-credential",
			usage: "the `TYPE` of cloud: openstack, ec2 or lxd; inferred when only one is configured"},
		setting{name: "os-cloud", usage: "use the entry `NAME` of clouds.yaml"},
		setting{name: "profile", usage: "use the AWS profile `NAME`"},
		setting{name: "lxd-remote", usage: "use the remote `NAME` of the lxc client"},
		setting{name: "juju-credential", check: checkCredential, usage: "use the Juju client's credential `CLOUD/NAME`"},
		setting{name: "region", shape: list, usage: "work in region `NAME`, or all; repeatable"},
		setting{name: "lxd-project", shape: list, usage: "work in the LXD project `NAME`, or all; repeatable"},
		setting{name: "account", usage: "refuse any project or account but this `ID`"},
		setting{name: "target", shape: list, reach: inFile, usage: "use target `NAME` of the config file, or all; repeatable"},
		setting{name: "config", reach: inVariable, isPath: true, usage: "read settings from `FILE`"},
	),
	grouped("Record",
		setting{name: "controller", short: "c", shape: list, usage: "ask the Juju controller with this `NAME` or UUID; repeatable"},
		setting{name: "record", shape: whole, isPath: true, usage: "read saved Juju output from `FILE`, or - for stdin; repeatable"},
		setting{name: "no-juju", shape: toggle, usage: "ask no controller, and go by the cloud alone"},
	),
	grouped("What",
		setting{name: "include", shape: list, choices: []string{"addresses", "snapshots", "name-matches", "workload", "load-balancers", "workload-volumes", "iam", "unrecorded", "ghosts", "stuck"},
			usage: "opt in to a `LIST` of: addresses, snapshots, name-matches, load-balancers, workload-volumes, iam, workload (those three) and, in a sweep, unrecorded, ghosts, stuck"},
		setting{name: "keep-storage", shape: toggle, usage: "release data volumes instead of deleting them"},
		setting{name: "protect", shape: list, check: checkProtect, usage: "keep what matches `PATTERN`: an id, a name glob, a model glob or key=value; repeatable"},
		setting{name: "missing-ok", shape: toggle, usage: "accept a model that is not found, even beside unexplained leftovers"},
	),
	grouped("Sweep",
		setting{name: "older-than", check: checkDuration, fallback: "1h", usage: "take nothing younger than `DURATION`"},
		setting{name: "ttl", check: checkDuration, usage: "kill even live models that are older than `DURATION`; needs --account and --match"},
		setting{name: "match", shape: list, check: checkMatch, usage: "apply --ttl to models whose names match `GLOB`; repeatable"},
		setting{name: "ttl-tags", shape: toggle, usage: "kill even live models that are older than their own tag reaper-ttl says; needs --account"},
		setting{name: "grace", check: checkDuration, usage: "announce a live model that falls due, and take it no sooner than `DURATION` later"},
		setting{name: "notify-url", check: checkURL, secret: true, usage: "post each notice as JSON to `URL`, such as a webhook of Slack or Mattermost"},
		setting{name: "notify-command", secret: true, usage: "give each notice as JSON to the stdin of this shell `COMMAND`"},
		setting{name: "max-instances", check: checkCount, fallback: "100", usage: "refuse a target where more than `N` instances would go"},
		setting{name: "metrics-file", reach: inFile, isPath: true, usage: "write Prometheus metrics to `FILE`"},
	),
	grouped("Pace",
		setting{name: "wait", shape: toggle, reach: inFile, usage: "return only when the cloud has confirmed that all of it is gone"},
		setting{name: "timeout", reach: inFile, check: checkDuration, fallback: "15m", usage: "give up after `DURATION`"},
		setting{name: "settle", reach: inFile, check: checkDuration, fallback: "2s", usage: "the `DURATION` between the two looks that confirm"},
		setting{name: "concurrency", reach: inFile, check: checkCount, usage: "have at most `N` changes in flight in each region"},
	),
	grouped("Output",
		setting{name: "format", reach: inFile, choices: []string{"tabular", "json", "yaml", "markdown", JUnit}, synonyms: map[string]string{"table": "tabular"},
			fallback: "tabular", usage: "print in `FORMAT`: tabular, json, yaml, markdown or, for a check, junit"},
		setting{name: "save", reach: inFile, isPath: true, usage: "save the plan to `FILE`, for kill --plan"},
		setting{name: "check", shape: toggle, reach: inFile, usage: "exit 2 if there is drift or something to delete"},
		setting{name: "quiet", short: "q", shape: toggle, reach: inFile, usage: "show no progress, and nothing at all if there was nothing to do"},
		setting{name: "verbose", short: "v", shape: toggle, reach: inFile, usage: "list every resource"},
		setting{name: "debug", shape: toggle, reach: inFile, usage: "log each request to stderr"},
	),
	grouped("Consent",
		setting{name: "yes", short: "y", shape: toggle, reach: asConsent, usage: "go ahead without asking"},
		setting{name: "unlock", shape: toggle, reach: asConsent, usage: "lift Nova locks, and EC2's and LXD's protection against deletion"},
		setting{name: "break-offers", shape: toggle, reach: asConsent, usage: "remove offers that live models consume"},
		setting{name: "kill-controller", shape: toggle, reach: asConsent, usage: "allow a controller's own model to be deleted"},
		setting{name: "dead-controller", shape: list, reach: asConsent, check: checkUUID, usage: "take every model of the lost controller with this `UUID`; repeatable"},
		setting{name: "plan", reach: asConsent, isPath: true, usage: "carry out the plan saved in `FILE`"},
	),
)

func grouped(group string, members ...setting) []setting {
	for i := range members {
		members[i].group = group
	}
	return members
}

func lookup(name string) (setting, bool) {
	i := slices.IndexFunc(settings, func(s setting) bool { return s.name == name })
	if i < 0 {
		return setting{}, false
	}
	return settings[i], true
}

func settingNames() []string {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = s.name
	}
	return names
}

const variablePrefix = "REAPER_"

func variableFor(name string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// keyFor forgives letter case and underscores.
func keyFor(text string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-")
}
