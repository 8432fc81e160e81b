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
		setting{name: "tag", shape: whole, reach: asSelection, check: checkTag, usage: "select each model with the tag `KEY=VALUE`"},
		setting{name: "all-models", shape: toggle, reach: asSelection, usage: "select every model of the controllers given with -c"},
	),
	grouped("Where",
		setting{name: "cloud", choices: []string{OpenStack, EC2, LXD, Kubernetes}, synonyms: map[string]string{"aws": EC2, "k8s": Kubernetes},
			hint:  ": to give a cloud's name, use --os-cloud, --lxd-remote, --kube-context or --juju-credential",
			usage: "the `TYPE` of cloud: openstack, ec2, lxd or kubernetes; by default, those of the controller"},
		setting{name: "os-cloud", usage: "use the entry `NAME` of clouds.yaml"},
		setting{name: "profile", usage: "use the AWS profile `NAME`"},
		setting{name: "lxd-remote", usage: "use the remote `NAME` of the lxc client"},
		setting{name: "kube-context", usage: "use the context `NAME` of the kubeconfig"},
		setting{name: "juju-credential", check: checkCredential, usage: "use the Juju client's credential `CLOUD/NAME`"},
		setting{name: "region", shape: list, usage: "work in region `NAME`, or all; repeatable"},
		setting{name: "lxd-project", shape: list, usage: "work in the LXD project `NAME`, or all; repeatable"},
		setting{name: "account", usage: "refuse any project or account but this `ID`"},
		setting{name: "target", shape: list, reach: inFile, usage: "use target `NAME` of the config file, or all; repeatable"},
		setting{name: "config", reach: inVariable, isPath: true, usage: "read settings from `FILE`"},
	),
	grouped("Record",
		setting{name: "controller", short: "c", shape: list, usage: "ask the Juju controller with this `NAME` or UUID, or all; repeatable"},
		setting{name: "record", shape: whole, isPath: true, usage: "read saved Juju output from `FILE`, or - for stdin; repeatable"},
		setting{name: "no-juju", shape: toggle, usage: "ask no controller, and go by the cloud alone"},
	),
	grouped("What",
		setting{name: "include", shape: list, choices: []string{"addresses", "snapshots", "name-matches", "workload", "load-balancers", "workload-volumes", "iam", "unrecorded", "ghosts", "stuck"},
			usage: "also take a `LIST` of kinds: see reaper help include"},
		setting{name: "keep-storage", shape: toggle, usage: "release data volumes instead of deleting them"},
		setting{name: "protect", shape: list, check: checkProtect, usage: "keep `PATTERN`: an id, a name glob or key=value"},
		setting{name: "missing-ok", shape: toggle, usage: "accept a model that is not found, even beside unexplained leftovers"},
	),
	grouped("Sweep",
		setting{name: "older-than", check: checkDuration, fallback: "1h", usage: "take nothing younger than `DURATION`"},
		setting{name: "ttl", check: checkDuration, usage: "kill live models older than `DURATION`, with --match"},
		setting{name: "match", shape: list, check: checkMatch, usage: "the `GLOB` of models that --ttl is for; repeatable"},
		setting{name: "ttl-tags", shape: toggle, usage: "kill live models that are past their tag reaper-ttl"},
		setting{name: "grace", check: checkDuration, usage: "announce a due model, and take it `DURATION` later"},
		setting{name: "notify-url", check: checkURL, secret: true, usage: "post each notice as JSON to the webhook at `URL`"},
		setting{name: "notify-command", secret: true, usage: "pipe each notice as JSON to the shell command `CMD`"},
		setting{name: "max-instances", check: checkCount, fallback: "100", usage: "refuse to delete over `N` instances"},
		setting{name: "metrics-file", reach: inFile, isPath: true, usage: "write Prometheus metrics to `FILE`"},
	),
	grouped("Pace",
		setting{name: "wait", shape: toggle, reach: inFile, usage: "return once the cloud confirms that all is gone"},
		setting{name: "timeout", reach: inFile, check: checkDuration, fallback: "15m", usage: "give up after `DURATION`"},
		setting{name: "settle", reach: inFile, check: checkDuration, fallback: "2s", usage: "the `DURATION` between the two looks that confirm"},
		setting{name: "concurrency", reach: inFile, check: checkCount, usage: "have at most `N` changes in flight in each region"},
	),
	grouped("Output",
		setting{name: "format", reach: inFile, choices: []string{"tabular", "json", "yaml", "markdown", JUnit}, synonyms: map[string]string{"table": "tabular"},
			fallback: "tabular", usage: "print in `FORMAT`: tabular, json, yaml, markdown or, for a check, junit"},
		setting{name: "save", reach: inFile, isPath: true, usage: "save the plan to `FILE`, for kill --plan"},
		setting{name: "check", shape: toggle, reach: inFile, usage: "exit 2 if there is drift or something to delete"},
		setting{name: "quiet", short: "q", shape: toggle, reach: inFile, usage: "print only what changed or failed"},
		setting{name: "verbose", short: "v", shape: toggle, reach: inFile, usage: "list every resource"},
		setting{name: "debug", shape: toggle, reach: inFile, usage: "log each request to stderr"},
	),
	grouped("Consent",
		setting{name: "yes", short: "y", shape: toggle, reach: asConsent, usage: "go ahead without asking"},
		setting{name: "dry-run", shape: toggle, reach: asConsent, usage: "show the plan, and change nothing"},
		setting{name: "all-projects", shape: toggle, reach: asConsent, usage: "as an OpenStack administrator, work in every project"},
		setting{name: "unlock", shape: toggle, reach: asConsent, usage: "lift locks and protection against deletion"},
		setting{name: "break-offers", shape: toggle, reach: asConsent, usage: "remove offers that live models consume"},
		setting{name: "kill-controller", shape: toggle, reach: asConsent, usage: "allow a controller's own model to be deleted"},
		setting{name: "dead-controller", shape: list, reach: asConsent, check: checkUUID, usage: "take every model of the lost controller `UUID`"},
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
