package juju

import (
	"maps"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/printed"
)

type storage printed.Storage

// inCloud returns the volumes, and the filesystems that are the cloud's volumes.
// Those have an id of POOL:NAME, once they are made. All others are on a volume,
// or belong to a machine and are named after it.
func (s storage) inCloud() (out []plan.RecordedVolume) {
	for _, id := range slices.SortedFunc(maps.Keys(s.Volumes), numerically) {
		// A loop device belongs to a machine, and is named after its own id.
		providerID := s.Volumes[id].ProviderID
		if isLoop := strings.Contains(id, "/") && providerID == "volume-"+strings.ReplaceAll(id, "/", "-"); !isLoop {
			out = append(out, plan.RecordedVolume{ID: id, ProviderID: providerID})
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.Filesystems), numerically) {
		f := s.Filesystems[id]
		if pending := f == (printed.Volume{}) && !strings.Contains(id, "/"); pending || strings.Contains(f.ProviderID, ":") {
			out = append(out, plan.RecordedVolume{ID: id, ProviderID: f.ProviderID})
		}
	}
	return out
}

// showsVolumes reports whether something is listed that Juju 4.0 could have hidden.
func (s storage) showsVolumes() bool {
	return len(s.Volumes) > 0 || slices.ContainsFunc(s.inCloud(), func(v plan.RecordedVolume) bool { return v.ProviderID != "" })
}

func (s storage) empty() bool { return len(s.Instances)+len(s.Volumes) == 0 }

// units returns the units that use the storage.
func (s storage) units() []string {
	var units []string
	for _, instance := range s.Instances {
		units = slices.AppendSeq(units, maps.Keys(instance.Attachments.Units))
	}
	return units
}

// judgeRelease says whether a released volume is safe from Juju 4.0. Its destroy
// has what units own deleted by id, whatever was asked and whatever the tags
// say. Detached storage it leaves to a last pass, which goes by the tags.
func (s storage) judgeRelease(model *plan.RecordedModel) {
	doomed := !model.HasStorage || len(s.Instances) == 0 && len(s.Volumes) > 0
	var attached []string
	for _, id := range slices.Sorted(maps.Keys(s.Instances)) {
		doomed = doomed || ending(s.Instances[id].Life)
		if len(s.Instances[id].Attachments.Units) > 0 {
			attached = append(attached, id)
		}
	}
	if model.IgnoresRelease = doomed || len(attached) > 0; !doomed {
		model.AttachedStorage = attached
	}
}

// mayHideVolumes reports whether this version of Juju can list no volumes, and
// no error, for a model that has some.
func mayHideVolumes(version string) bool { return major(version) >= 4 }
