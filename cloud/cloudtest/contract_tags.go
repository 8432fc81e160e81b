package cloudtest

import (
	"maps"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
)

func (s *scene) checkOwnTags() {
	const key = "reaper-hold"
	longest := "until=2031-02-03T04:05:06Z;by=zo%C3%AB as z@host.example;reason=a%2Fb 'c' (d). "
	longest += strings.Repeat("x", 240-len(longest))
	for _, ref := range []cloud.Ref{s.server, s.stopped, s.data, s.group} {
		if ref.ID == "" {
			continue // this cloud has no such kind
		}
		want := maps.Clone(s.current(ref).Tags)
		step := func(op cloud.Op, value string) {
			s.apply(ref, cloud.Change{Op: op, Tags: map[string]string{key: value}})
			if want[key] = value; op == cloud.RemoveTags {
				delete(want, key)
			}
			if diff := cmp.Diff(want, s.current(ref).Tags); diff != "" {
				s.t.Errorf("the tags of %s after %s (-want +got):\n%s", ref, op, diff)
			}
		}
		step(cloud.PutTags, "until=forever;by=z@host.json")
		step(cloud.PutTags, "until=forever;by=z@host.com")
		step(cloud.PutTags, longest)
		step(cloud.PutTags, longest)
		step(cloud.RemoveTags, "")
		step(cloud.RemoveTags, "")
	}
	s.expectTruth(s.before)
}
