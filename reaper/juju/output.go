package juju

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/internal/printed"
)

var errNotJuju = errors.New("it is not the JSON or YAML of juju status, machines, storage, show-model or models, saved as UTF-8")

// outputs gathers what runs of the juju command printed.
type outputs struct {
	// identities have a UUID and no contents; contents have no UUID.
	identities []identity
	contents   []content
	storage    []savedStorage
}

type identity struct {
	plan.RecordedModel
	// shown means that show-model was run for this model in particular.
	shown bool
	// access is that of whoever ran juju models.
	access string
	// message is that of its status.
	message string
}

type content struct {
	plan.RecordedModel
	// onlyMachines marks the output of juju machines.
	onlyMachines bool
	// uuidEndings are the last digits of the model's UUID, as its host names have them.
	uuidEndings []string
}

type savedStorage struct {
	storage
	source   string
	problems []string
}

// add reads one file, or one run's standard output.
func (o *outputs) add(source string, output []byte) error {
	if len(bytes.TrimSpace(output)) == 0 {
		return errors.New("it is empty: check that the juju command succeeded (juju storage prints nothing when there is none)")
	}
	output, complaints := takeComplaints(colourCode.ReplaceAll(output, nil))
	documents, err := splitDocuments(output)
	if err == nil && len(documents) == 0 {
		err = errNotJuju
	}
	for i := 0; i < len(documents) && err == nil; i++ {
		err = o.addDocument(documents[i], plan.RecordedModel{Source: source, Problems: slices.Clip(complaints)})
	}
	// Juju's own error says best why there is no answer.
	if err != nil && len(complaints) > 0 {
		return errors.New(strings.Join(complaints, "; "))
	}
	return err
}

func (o *outputs) addDocument(doc document, base plan.RecordedModel) error {
	var top map[string]json.RawMessage
	if json.Unmarshal(doc.json, &top) != nil {
		return errNotJuju
	}
	// show-model comes first: its keys are model names, such as "storage".
	if shown, ok := shownModels(top); ok {
		return o.addIdentities(shown, base, true)
	}
	switch {
	case top["model"] != nil || top["environment"] != nil:
		return o.addContent(doc, top, base)
	case bytes.HasPrefix(top["models"], []byte("[")) || string(top["models"]) == "null":
		var listed []printed.Model
		if err := decode(top["models"], &listed); err != nil {
			return err
		}
		return o.addIdentities(listed, base, false)
	case top["storage"] != nil || top["volumes"] != nil || top["filesystems"] != nil:
		saved := savedStorage{source: base.Source, problems: base.Problems}
		err := decode(doc.json, &saved.storage)
		o.storage = append(o.storage, saved)
		return err
	}
	return errNotJuju
}

func decode[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it is damaged or cut short, with an unexpected %s at %q: %s", mismatch.Value, mismatch.Field, saveAgain)
	}
	return err
}

func shownModels(top map[string]json.RawMessage) ([]printed.Model, bool) {
	var shown []printed.Model
	for _, name := range slices.Sorted(maps.Keys(top)) {
		var info printed.Model
		if json.Unmarshal(top[name], &info) != nil || info.UUID+info.ShortName == "" {
			return nil, false
		}
		shown = append(shown, info)
	}
	return shown, len(shown) > 0
}

func (o *outputs) addIdentities(infos []printed.Model, base plan.RecordedModel, shown bool) error {
	for _, info := range infos {
		if !plan.IsUUID(info.UUID) || info.Life == "" {
			return fmt.Errorf("model %q lacks its model-uuid or life, so the output is damaged or cut short: save it again with --format=json", info.Name)
		}
		m := base
		owner, name := splitOwner(info.Name)
		m.UUID, m.Name, m.Owner = info.UUID, cmp.Or(info.ShortName, name), cmp.Or(info.Owner, owner)
		m.ControllerName, m.ControllerUUID, m.IsController = info.ControllerName, info.ControllerUUID, info.IsController
		m.Provider, m.Cloud, m.Region, m.Life = cmp.Or(info.Provider, providerOfType[info.Type]), info.Cloud, info.Region, info.Life
		if c := info.Credential; c.Name != "" {
			m.Credential = c.Cloud + "_" + c.Owner + "_" + c.Name // as in the API's tag
		}
		m.Migrating = info.State.Current == migratingStatus || info.State.Migration != "" && info.State.Ended == ""
		m.IgnoresRelease = ignoresRelease(info.Version)
		o.identities = append(o.identities, identity{RecordedModel: m, shown: shown, access: info.Access, message: info.State.Message})
	}
	return nil
}

func (o *outputs) addContent(doc document, top map[string]json.RawMessage, base plan.RecordedModel) error {
	var s printed.Status
	c := content{RecordedModel: base, onlyMachines: bytes.HasPrefix(top["model"], []byte(`"`))}
	// lastKey is the last that Juju always prints.
	var lastKey string
	var err error
	switch {
	case top["model"] == nil:
		lastKey, err = "services", decode(top["environment"], &s.Model.Name)
	case c.onlyMachines:
		lastKey, err = "machines", decode(top["model"], &s.Model.Name)
	default:
		lastKey, err = "controller", decode(top["model"], &s.Model)
		if endsWithApplications.MatchString(s.Model.Version) {
			lastKey = "applications"
		}
	}
	if err = cmp.Or(err, decode(doc.json, &s)); err != nil {
		return err
	}
	if doc.fromYAML && !bytes.HasPrefix(top[lastKey], []byte("{")) {
		return errTruncated
	}
	if s.Model.Name == "" || top["machines"] == nil {
		return errNotJuju
	}
	c.IgnoresRelease = ignoresRelease(s.Model.Version)
	fill(&c.RecordedModel, s)
	c.Owner, c.Name = splitOwner(s.Model.Name)
	c.ControllerName, c.Cloud, c.Region = s.Model.Controller, s.Model.Cloud, s.Model.Region
	c.Life = map[string]string{"available": "alive", "destroying": "dying"}[s.Model.State.Current]
	if datesModelStatus(s.Model.Version) {
		c.Since = since(s.Model.State)
	}
	c.Migrating = s.Model.State.Current == migratingStatus
	for _, m := range s.Machines {
		if m.InstanceID == "" && m.Err == "" && doc.fromYAML {
			return errTruncated
		}
		if found := jujuHostname.FindStringSubmatch(m.Hostname); found != nil && recordedMachine("", m).Type == plan.CloudMachine {
			c.uuidEndings = append(c.uuidEndings, found[1])
		}
	}
	o.contents = append(o.contents, c)
	return nil
}

var (
	jujuHostname = regexp.MustCompile(`^juju-([0-9a-f]{6})-`)
	// endsWithApplications matches the versions before 2.4, which added the controller's timestamp.
	endsWithApplications = regexp.MustCompile(`^2\.[0-3]\b`)
)
