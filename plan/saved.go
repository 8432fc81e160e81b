package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
)

// MaxSavedBytes is the size of the largest saved plan that is read.
const MaxSavedBytes = 256 << 20

// spacedTime finds the space that RFC 3339 allows for T, and that Python writes.
var spacedTime = regexp.MustCompile(`("(?:created|expires|until|announced|due)":\s*"\d{4}-\d\d-\d\d) `)

// Decode reads a plan that "reaper plan --save" wrote.
func Decode(data []byte) (*Document, error) {
	const cure = "make a new one with reaper plan --save"
	if len(data) > MaxSavedBytes {
		return nil, fmt.Errorf("the plan is larger than %d MiB", MaxSavedBytes>>20)
	}
	if data = text.Decode(data); len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the plan is empty or not text: " + cure)
	}
	err := text.CheckJSON(data)
	if err != nil {
		return nil, fmt.Errorf("the plan cannot be used: %w", err)
	}
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("the plan is damaged or is not JSON (%w): %s", err, cure)
	}
	if header.Format > Format {
		return nil, fmt.Errorf("the plan has format %d, and this reaper reads up to %d: upgrade reaper, or %s", header.Format, Format, cure)
	}
	var doc Document
	err = json.Unmarshal(data, &doc)
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		doc = Document{}
		err = json.Unmarshal(spacedTime.ReplaceAll(data, []byte("${1}T")), &doc)
	}
	if err == nil {
		err = doc.checkSaved()
	}
	if err != nil {
		return nil, fmt.Errorf("the plan cannot be used (%w): %s", err, cure)
	}
	doc.findConsumers()
	return &doc, nil
}

// shownConsumer finds a consumer in the sentences of a plan that has no Model.Consumers.
var shownConsumer = regexp.MustCompile(` is consumed by model .*?([0-9a-f]{8}-[0-9a-f-]{27})`)

// findConsumers brings a plan up to date that told of its offers' consumers only in words.
func (d *Document) findConsumers() {
	if slices.ContainsFunc(d.Models, func(m Model) bool { return len(m.Consumers) > 0 }) {
		return
	}
	sentences := slices.Clone(d.Warnings)
	for _, finding := range d.Findings {
		sentences = append(sentences, finding.Detail)
	}
	for _, sentence := range sentences {
		found := shownConsumer.FindStringSubmatch(sentence)
		if found == nil {
			continue
		}
		for i := range d.Models {
			d.Models[i].Consumers = append(d.Models[i].Consumers, found[1])
		}
	}
}

func (d *Document) checkSaved() error {
	switch {
	case d.Format < 1:
		return errors.New("it has no format number")
	case d.Purpose != Kill && d.Purpose != Sweep:
		return fmt.Errorf("its purpose is %q, not kill or sweep", d.Purpose)
	case len(d.Scopes) == 0:
		return errors.New("it names no project or account")
	case len(d.Refusals) > 0 && d.Purpose == Kill:
		return errors.New("a safeguard refused it")
	case d.Purpose == Sweep && d.Options.OlderThanSeconds <= 0:
		return errors.New("it is a sweep's, and has no minimum age")
	}
	models := map[string]bool{"": true}
	for _, m := range d.Models {
		if !IsUUID(m.UUID) && (m.UUID != "" || !IsModelName(m.Name)) {
			return fmt.Errorf("%q is not a model's UUID", m.UUID)
		}
		models[m.UUID] = true
	}
	places := map[Place]bool{}
	for _, scope := range d.Scopes {
		places[scope.Place] = true
	}
	for _, item := range d.Resources {
		switch {
		case item.ID == "" || !slices.Contains(cloud.Kinds(), item.Kind):
			return fmt.Errorf("%q is not a resource", item.Ref())
		case item.Action != Delete && item.Action != Keep:
			return fmt.Errorf("%q has the action %q", item.Ref(), item.Action)
		case !models[item.ModelUUID]:
			return fmt.Errorf("%q belongs to none of its models", item.Ref())
		case !places[item.Place]:
			return fmt.Errorf("%q is in none of its scopes", item.Ref())
		}
	}
	return nil
}

// Following returns the policy for carrying out a saved plan: the plan's own
// options, with this policy's protection and consent.
func (p Policy) Following(saved *Document) Policy {
	options := saved.Options
	p.Include = options.Include
	p.KeepStorage = p.KeepStorage || options.KeepStorage
	p.Protect = slices.Concat(p.Protect, options.Protect)
	if saved.Purpose != Sweep {
		p.MinAge = duration(options.OlderThanSeconds)
		return p
	}
	p.OlderThan = duration(options.OlderThanSeconds)
	p.TTL = duration(options.TTLSeconds)
	p.Match = options.Match
	p.TTLs = options.TTLs
	p.TTLTags = options.TTLTags
	p.Grace = duration(options.GraceSeconds)
	p.MaxInstances = 0
	return p
}
