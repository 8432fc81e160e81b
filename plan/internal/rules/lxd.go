package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// On LXD a copy keeps its original's tags, and an id is a name that can be
// reused. So neither a tag nor a record proves anything alone there.

// Imported reports whether a record that lists r makes it the model's, although
// it looks like a copy: a volume that a model imports keeps its own name.
func Imported(r *cloud.Resource, mark Mark, model string) bool {
	return r.Kind == cloud.Volume && mark.CopyOf != "" && mark.CopyOf == model
}

// RecordedElsewhere reports whether a record has a volume of r's name, and it is not r.
// A copy in another pool keeps both the tags and the name.
func RecordedElsewhere(r *cloud.Resource, recorded []cloud.Ref) bool {
	return r.Kind == cloud.Volume && !slices.Contains(recorded, r.Ref()) &&
		slices.ContainsFunc(recorded, func(ref cloud.Ref) bool { return ref.Kind == cloud.Volume && strings.HasSuffix(ref.ID, ":"+r.Name) })
}

// IsProfileOf reports whether r has exactly the name of a model's profile, or of
// one of its charms'. That takes both the model's name and its UUID.
func IsProfileOf(r *cloud.Resource, uuid, model string) bool {
	if tag, tagged := r.Tags[TagModel]; r.Kind != cloud.Profile || uuid == "" || model == "" || (tagged && tag != uuid) {
		return false
	}
	return slices.ContainsFunc(profileNames(r.Name), func(name Name) bool { return name.Leading && name.Fits(uuid, model) })
}

var (
	profileStem   = form(`juju-<model>`)
	newStem       = form(`juju-<model>-<digits>`)
	charmEnding   = regexp.MustCompile(`^-[a-z][a-z0-9]*(?:-[a-z0-9]*[a-z][a-z0-9]*)*-[0-9]{1,5}$`)
	holdsSixOfHex = regexp.MustCompile(`-[0-9a-f]{6}-`)
)

// profileNames returns the readings of juju-MODEL[-DIGITS][-APP-REVISION]. Juju adds the digits from 3.6.11.
func profileNames(text string) (readings []Name) {
	for end := range len(text) + 1 {
		stem, ending := text[:end], text[end:]
		if ending != "" && (ending[0] != '-' || !charmEnding.MatchString(ending)) {
			continue
		}
		if name, ok := read(newStem, stem); ok {
			name.Leading = true
			readings = append(readings, name)
		}
		// Digits in the ending would be a namesake's.
		if name, ok := read(profileStem, stem); ok && !holdsSixOfHex.MatchString(ending) {
			readings = append(readings, name)
		}
	}
	return readings
}

// Hints is ShortNames, with the forms that Juju uses on one cloud alone.
func Hints(cloudName string, r *cloud.Resource) []Name {
	if r.Kind == cloud.Profile {
		return profileNames(r.Name)
	}
	if form := clouds[cloudName].keyedNames[r.Kind]; form != nil {
		if name, ok := read(form, r.Name); ok {
			return []Name{name}
		}
		return nil
	}
	return ShortNames(r.Kind, r.Name)
}

// InProject reports whether r, which a region lists, is in a model's project, as far as that is known.
func InProject(r *cloud.Resource, region, project string) bool {
	return project == "" || project == region || slices.Contains(r.SharedWith, project)
}

// LosesSnapshots reports whether deleting r takes along snapshots that nobody has given up.
// Juju makes none, so each is someone's own.
func LosesSnapshots(r *cloud.Resource, included []string) bool {
	return r.Snapshots > 0 && !slices.Contains(included, evidence[BySnapshot].Include)
}

// AsTagged gives all of a model's resources the TagTTL of its config, which may have changed since
// Juju tagged them. Where instances bear none and no controller lists it, what all its volumes have counts.
func AsTagged(cloudName string, resources []*cloud.Resource, config map[string]string, listed bool) []*cloud.Resource {
	lifespans := valuesOf(&cloud.Resource{Tags: config}, TagTTL)
	for _, r := range resources {
		if r.Kind == cloud.Volume && !listed && clouds[cloudName].TagsInConfig {
			if len(valuesOf(r, TagTTL)) == 0 {
				return resources
			}
			lifespans = append(lifespans, valuesOf(r, TagTTL)...)
		}
	}
	if len(lifespans) == 0 {
		return resources
	}
	tagged := make([]*cloud.Resource, len(resources))
	for i, r := range resources {
		tagged[i] = new(*r)
		tagged[i].Tags = maps.Collect(maps.All(r.Tags))
		tagged[i].Tags[TagTTL] = strings.Join(slices.Concat(valuesOf(r, TagTTL), lifespans), ",")
	}
	return tagged
}
