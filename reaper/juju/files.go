package juju

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

const maxFileBytes = 64 << 20

// ReadFiles reads saved JSON or YAML of juju status, machines, storage,
// show-model and models, and merges what is plainly about one model. The path
// "-" is stdin. A status that no other file identifies keeps an empty UUID.
func ReadFiles(paths []string, stdin io.Reader) ([]plan.RecordedModel, error) {
	var all outputs
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			continue
		}
		source, content, err := readRecord(path, stdin)
		if err != nil {
			return nil, fmt.Errorf("cannot read a saved record: %w", err)
		}
		if err := all.add(source, content); err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
	}
	return all.merge()
}

func readRecord(path string, stdin io.Reader) (source string, content []byte, err error) {
	if path != "-" {
		content, err = text.ReadFile(path, maxFileBytes)
		return path, content, err
	}
	content, err = text.Read("stdin", stdin, maxFileBytes)
	return "stdin", content, err
}

func (o *outputs) merge() ([]plan.RecordedModel, error) {
	identities, contents := distinctIdentities(o.identities), distinctContents(o.contents)
	candidates := make([][]int, len(contents))
	claims := make([]int, len(identities))
	for c, content := range contents {
		for i, id := range identities {
			if content.couldBe(id) {
				candidates[c] = append(candidates[c], i)
				claims[i]++
			}
		}
	}
	var models []plan.RecordedModel
	bound := make([]bool, len(identities))
	for c, content := range contents {
		model := content.RecordedModel
		if found := candidates[c]; len(found) == 1 && claims[found[0]] == 1 {
			model, bound[found[0]] = content.boundTo(identities[found[0]]), true
		} else if len(found) == 0 {
			model.Problems = append(model.Problems, content.mismatch(identities, claims)...)
		}
		models = append(models, model)
	}
	for i, id := range identities {
		if !bound[i] {
			models = append(models, id.RecordedModel)
		}
	}
	// Models with contents come first, so the only one of them is models[0].
	for _, saved := range o.storage {
		if len(contents) != 1 && (len(identities) != 1 || len(contents) != 0 || !identities[0].shown) {
			return nil, fmt.Errorf("%s: juju storage does not name its model: give it with the status of exactly one, or leave it out, since a status holds the same", saved.source)
		}
		saved.addTo(&models[0])
	}
	sortModels(models)
	return models, nil
}

// distinctIdentities keeps one entry for each UUID, and prefers show-model's.
func distinctIdentities(all []identity) []identity {
	var out []identity
	index := map[string]int{}
	for _, id := range all {
		if i, seen := index[id.UUID]; !seen {
			index[id.UUID], out = len(out), append(out, id)
		} else if id.shown {
			out[i] = id
		}
	}
	return out
}

// distinctContents drops an output that repeats another, and prefers a status.
func distinctContents(all []content) []content {
	var out []content
	for _, c := range all {
		if i := slices.IndexFunc(out, c.repeats); i < 0 {
			out = append(out, c)
		} else if out[i].onlyMachines {
			out[i] = c
		}
	}
	return out
}

func (c content) repeats(other content) bool {
	return c.Name == other.Name && agree(c.ControllerName, other.ControllerName) &&
		len(c.Problems)+len(other.Problems) == 0 &&
		slices.ContainsFunc(c.Machines, func(m plan.Machine) bool { return m.InstanceID != "" }) &&
		slices.EqualFunc(c.Machines, other.Machines, func(a, b plan.Machine) bool { return a.ID == b.ID && a.InstanceID == b.InstanceID })
}

func agree(a, b string) bool { return a == "" || b == "" || a == b }

func (c content) couldBe(id identity) bool {
	return c.Name == id.Name && agree(c.Owner, id.Owner) && agree(c.ControllerName, id.ControllerName) &&
		agree(c.Cloud, id.Cloud) && agree(c.Region, id.Region) &&
		!slices.ContainsFunc(c.uuidEndings, func(ending string) bool { return !strings.HasSuffix(id.UUID, ending) })
}

func (c content) boundTo(id identity) plan.RecordedModel {
	m := c.RecordedModel
	m.UUID, m.Owner, m.Provider, m.IsController = id.UUID, id.Owner, id.Provider, id.IsController
	m.ControllerName, m.ControllerUUID = id.ControllerName, id.ControllerUUID
	m.Cloud, m.Region, m.Life = id.Cloud, id.Region, cmp.Or(id.Life, m.Life)
	m.Migrating, m.IgnoresRelease = m.Migrating || id.Migrating, m.IgnoresRelease || id.IgnoresRelease
	m.Problems = slices.Concat(m.Problems, id.Problems)
	return m
}

// mismatch names a show-model that was left without a status, and so was
// probably meant for this one.
func (c content) mismatch(identities []identity, claims []int) []string {
	for i, id := range identities {
		if id.shown && claims[i] == 0 {
			return []string{fmt.Sprintf("%s is another model's file: it describes a model named %q, which is not the %s/%s (%s) of %s",
				c.Source, c.Name, id.Owner, id.Name, id.UUID, id.Source)}
		}
	}
	return nil
}

func (s savedStorage) addTo(model *plan.RecordedModel) {
	volumes := s.inCloud()
	var placed []string
	for _, m := range model.Machines {
		placed = append(placed, m.Units...)
	}
	strangers := len(placed) > 0 && slices.ContainsFunc(s.units(), func(unit string) bool { return !slices.Contains(placed, unit) })
	switch {
	case strangers || model.HasStorage && len(volumes) > 0 && !slices.Equal(volumes, model.Volumes):
		model.Problems = append(model.Problems, fmt.Sprintf("%s is another model's file, or from another time: its storage is not that of %s", s.source, model.Source))
	case s.showsVolumes(): // none proves nothing: Juju 4.0 can leave them out
		model.Volumes, model.HasStorage = volumes, true
	}
	model.Problems = append(model.Problems, s.problems...)
}
