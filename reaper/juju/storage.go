package juju

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
)

// storage is the output of juju storage, which a status also holds.
type storage struct {
	Instances map[string]struct {
		Attachments struct {
			Units map[string]struct{} `json:"units"`
		} `json:"attachments"`
	} `json:"storage"`
	Volumes map[string]volume `json:"volumes"`
	// instances counts those of the API's status, which has no map of them.
	instances int
}

type volume struct {
	ProviderID string `json:"provider-id"`
}

func (s storage) empty() bool { return s.instances+len(s.Instances)+len(s.Volumes) == 0 }

// units returns the units that use the storage.
func (s storage) units() []string {
	var units []string
	for _, instance := range s.Instances {
		units = slices.AppendSeq(units, maps.Keys(instance.Attachments.Units))
	}
	return units
}

// mayHideVolumes reports whether this version of Juju can list no volumes, and
// no error, for a model that has some.
func mayHideVolumes(version string) bool { return major(version) >= 4 }

// cloudVolumes leaves out loop devices, which belong to a machine and are named
// after their own id.
func cloudVolumes(volumes map[string]volume) []plan.RecordedVolume {
	var out []plan.RecordedVolume
	for _, id := range slices.SortedFunc(maps.Keys(volumes), numerically) {
		providerID := volumes[id].ProviderID
		if strings.Contains(id, "/") && providerID == "volume-"+strings.ReplaceAll(id, "/", "-") {
			continue
		}
		out = append(out, plan.RecordedVolume{ID: id, ProviderID: providerID})
	}
	return out
}
