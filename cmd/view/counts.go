package view

import (
	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

type itemKey struct {
	plan.Place
	cloud.Ref
}

// counts follows each deletion of a run, so that none is counted twice.
type counts struct {
	outcomes    map[itemKey]plan.Outcome
	total, gone map[cloud.Kind]int
	byOutcome   map[plan.Outcome]int
}

// add reports whether the item is new.
func (c *counts) add(item *plan.Item) bool {
	if c.outcomes == nil {
		*c = counts{map[itemKey]plan.Outcome{}, map[cloud.Kind]int{}, map[cloud.Kind]int{}, map[plan.Outcome]int{}}
	}
	key := itemKey{item.Place, item.Ref()}
	_, known := c.outcomes[key]
	if !known {
		c.outcomes[key] = ""
		c.total[item.Kind]++
	}
	return !known
}

func (c *counts) settle(item *plan.Item) {
	c.add(item)
	key := itemKey{item.Place, item.Ref()}
	move := func(outcome plan.Outcome, by int) {
		c.byOutcome[outcome] += by
		if outcome == plan.Gone {
			c.gone[item.Kind] += by
		}
	}
	move(c.outcomes[key], -1)
	move(item.Outcome, 1)
	c.outcomes[key] = item.Outcome
}

// facts reads "instances 3/5", counting as done only what is gone.
func (c *counts) facts() []string {
	var facts []string
	for _, kind := range cloud.Kinds() {
		if c.total[kind] > 0 {
			facts = append(facts, plural(kindNoun(kind))+" "+number(c.gone[kind])+"/"+number(c.total[kind]))
		}
	}
	for _, outcome := range []plan.Outcome{plan.Accepted, plan.Blocked, plan.Failed, plan.Kept} {
		if n := c.byOutcome[outcome]; n > 0 {
			facts = append(facts, number(n)+" "+string(outcome))
		}
	}
	return facts
}
