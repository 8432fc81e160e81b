package plan

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/plan/list"
)

// Policy is everything that the operator has decided about one target.
type Policy struct {
	// Account, when set, is the only project or account that may be touched.
	Account string
	// AccountTyped means that it was given on the command line, and not only in a file or variable.
	AccountTyped bool
	// Protect holds ids, name globs, model globs and key=value tags.
	Protect     []string
	Include     Include
	KeepStorage bool
	MissingOK   bool
	// MinAge is the --older-than of a kill, which only its command line or its saved plan can give.
	MinAge time.Duration

	OlderThan    time.Duration
	TTL          time.Duration
	Match        []string
	MaxInstances int
	// TTLs is the config file's ttl by pattern, which takes the place of TTL and Match.
	TTLs []PatternTTL
	// TTLTags honours the tag reaper-ttl. Grace is the time from a notice to the delete.
	TTLTags bool
	Grace   time.Duration

	Unlock          bool
	BreakOffers     bool
	KillController  bool
	DeadControllers []string // UUIDs
}

// PatternTTL is the lifespan of the models that an [owner/]name glob covers.
type PatternTTL struct {
	Match   string  `json:"match"`
	Seconds float64 `json:"seconds"`
}

// Lifespan returns the TTL as a duration.
func (p PatternTTL) Lifespan() time.Duration { return duration(p.Seconds) }

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Patterns returns the TTLs, in whichever form they were given.
func (p Policy) Patterns() []PatternTTL {
	if p.TTL <= 0 {
		return p.TTLs
	}
	return list.Map(p.Match, func(glob string) PatternTTL { return PatternTTL{glob, p.TTL.Seconds()} })
}

// ForKill returns a sweep's policy without what would let only a sweep take more.
func (p Policy) ForKill(minAge time.Duration) Policy {
	p.MinAge = minAge
	p.TTL = 0
	p.TTLs = nil
	p.TTLTags = false
	p.DeadControllers = nil
	return p
}

// Expires reports whether the policy can take live models.
func (p Policy) Expires() bool { return p.TTL > 0 || len(p.TTLs) > 0 || p.TTLTags }

// Include holds the opt-ins of --include.
type Include struct {
	Addresses   bool `json:"addresses,omitempty"`
	Snapshots   bool `json:"snapshots,omitempty"`
	NameMatches bool `json:"name_matches,omitempty"`
	Unrecorded  bool `json:"unrecorded,omitempty"`
	Ghosts      bool `json:"ghosts,omitempty"`
	Stuck       bool `json:"stuck,omitempty"`

	LoadBalancers   bool `json:"load_balancers,omitempty"`
	WorkloadVolumes bool `json:"workload_volumes,omitempty"`
	IAM             bool `json:"iam,omitempty"`
}

func (i *Include) byWord() map[string]*bool {
	return map[string]*bool{"addresses": &i.Addresses, "snapshots": &i.Snapshots, "name-matches": &i.NameMatches,
		"unrecorded": &i.Unrecorded, "ghosts": &i.Ghosts, "stuck": &i.Stuck,
		"load-balancers": &i.LoadBalancers, "workload-volumes": &i.WorkloadVolumes, "iam": &i.IAM}
}

// IncludeOf returns the opt-ins that are among the words.
func IncludeOf(words []string) (i Include) {
	for word, included := range i.byWord() {
		*included = slices.Contains(words, word)
	}
	return i
}

// Has reports whether the opt-ins have a word of --include.
func (i Include) Has(word string) bool { return slices.Contains(i.Words(), word) }

// Words returns the opt-ins as --include spells them.
func (i Include) Words() (words []string) {
	for word, included := range i.byWord() {
		if *included {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return words
}

// Selection names the models that a command is about.
type Selection struct {
	Models []ModelRef
	// Tags select each model that has a resource with all of them.
	Tags map[string]string
	// Controllers selects every model of these controllers, by UUID.
	Controllers []string
}

// Empty reports whether the selection names nothing.
func (s Selection) Empty() bool {
	return len(s.Models) == 0 && len(s.Tags) == 0 && len(s.Controllers) == 0
}
