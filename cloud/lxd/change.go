package lxd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	forcedStop   = `{"action":"stop","force":true,"timeout":-1}`
	gracefulStop = `{"action":"stop","timeout":10}`
)

func (p *provider) Delete(ctx context.Context, batch []cloud.Deletion) []error {
	errs := make([]error, len(batch))
	for i, deletion := range batch {
		errs[i] = p.delete(ctx, deletion)
	}
	return errs
}

func (p *provider) delete(ctx context.Context, deletion cloud.Deletion) error {
	now, err := p.read(ctx, deletion.Resource.Ref())
	if err := cmp.Or(err, compare(deletion.Resource, now)); err != nil {
		return err
	}
	if now.Kind == cloud.Instance {
		return p.deleteInstance(ctx, now, deletion.Graceful)
	}
	return p.change(ctx, http.MethodDelete, p.addressOf(now.Ref()), nil)
}

// compare's error is Transient, so that the caller reads again and judges what it finds.
func compare(given, now cloud.Resource) error {
	if !maps.Equal(given.Tags, now.Tags) || !maps.Equal(given.Labels, now.Labels) || now.Snapshots > given.Snapshots {
		return cloud.Errorf(cloud.Transient, "%s has changed since it was read", given.Ref())
	}
	return compareSerials(given, now)
}

func compareSerials(given, now cloud.Resource) error {
	if given.Serial != now.Serial {
		return cloud.Errorf(cloud.Transient, "%s was replaced by another of the same name", given.Ref())
	}
	return nil
}

// deleteInstance looks at the lock itself. LXD would only after the stop, which
// is harm already, and is the end of an ephemeral instance.
func (p *provider) deleteInstance(ctx context.Context, r cloud.Resource, graceful bool) error {
	if r.Lock != cloud.Unlocked {
		return cloud.Errorf(cloud.Protected, "it has %s", protectionKey)
	}
	if r.Status == stopped {
		return p.change(ctx, http.MethodDelete, p.addressOf(r.Ref()), nil)
	}
	stops := []string{forcedStop}
	if graceful && r.Status == running {
		stops = []string{gracefulStop, forcedStop}
	}
	var stopErr error
	now, sent := r, false
	for _, stop := range stops {
		if stopErr = p.change(ctx, http.MethodPut, p.addressOf(r.Ref(), "state"), []byte(stop)); errors.Is(stopErr, cloud.ErrExpired) {
			return afterAChange(stopErr, sent)
		}
		sent = true
		var err error
		now, err = p.read(ctx, r.Ref())
		// An ephemeral instance ends with its stop. After a stop that LXD refused, it was somebody else who deleted it.
		refused := cloud.WasThrottled(stopErr) || isGone(stopErr)
		if isGone(err) && !refused {
			return nil
		}
		if err != nil {
			return err
		}
		if err := compare(r, now); err != nil {
			return err
		}
		if now.Status == stopped {
			break
		}
	}
	if stopErr != nil && (now.State == cloud.Ready || now.State == cloud.UnknownState) {
		return stopErr
	}
	// One that is broken may refuse to stop, and yet be deleted.
	if now.Status == broken {
		if err := p.checkEnded(ctx, r.Ref()); err != nil {
			return err
		}
	}
	return afterAChange(p.change(ctx, http.MethodDelete, p.addressOf(r.Ref()), nil), sent)
}

// afterAChange keeps ErrExpired to its meaning, which is that nothing was sent.
func afterAChange(err error, sent bool) error {
	if sent && errors.Is(err, cloud.ErrExpired) {
		return cloud.Errorf(cloud.Transient, "it took too long to stop")
	}
	return err
}

// Apply's SetTags removes a key whose value is empty: LXD keeps no such key.
func (p *provider) Apply(ctx context.Context, r cloud.Resource, change cloud.Change) error {
	keys := config{}
	switch {
	case change.Op == cloud.Unlock && r.Kind == cloud.Instance:
		keys[protectionKey] = "false" // its own key overrides a profile's
	case change.Op == cloud.SetTags, change.Op == cloud.PutTags, change.Op == cloud.RemoveTags:
		for key, value := range change.Tags {
			if keys[tagPrefix+key] = value; change.Op == cloud.RemoveTags {
				keys[tagPrefix+key] = ""
			}
		}
	default:
		return cloud.Errorf(cloud.Failed, "LXD has no %s for a %s", change.Op, r.Kind)
	}
	unchanged := compare
	if change.Op == cloud.PutTags || change.Op == cloud.RemoveTags {
		unchanged = compareSerials // several are written on one read, and none destroys anything
	}
	now, err := p.read(ctx, r.Ref())
	if err := cmp.Or(err, unchanged(r, now)); err != nil {
		return err
	}
	body, _ := json.Marshal(struct { // strings cannot fail
		Config config `json:"config"`
		// A volume would lose it.
		Description string `json:"description"`
	}{keys, now.Description})
	return p.change(ctx, http.MethodPatch, p.addressOf(r.Ref()), body)
}
