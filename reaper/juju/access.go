package juju

import (
	"errors"
	"fmt"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
)

// noAccess is the level of a superuser who was granted nothing on a model.
const noAccess = "none"

// access is an account's standing on one model. An empty level is unknown, and
// forbids nothing.
type access struct {
	user      string
	superuser bool
	level     string
}

// A superuser may destroy any model and sees its offers, but changes nothing in
// one without a grant.
func (a access) administers() bool { return a.superuser || a.level != "read" && a.level != "write" }
func (a access) writes() bool      { return a.level != noAccess && a.level != "read" }

func (a access) fill(model *plan.RecordedModel) {
	model.CannotDestroy, model.CannotRemove = "", ""
	if !a.administers() {
		model.CannotDestroy = a.lacks("admin", *model)
	}
	if !a.writes() {
		model.CannotRemove = a.lacks("write", *model)
	}
}

func (a access) lacks(level string, model plan.RecordedModel) string {
	return fmt.Sprintf("%s lacks %s access to the model, which its owner or a superuser gives with: %s", a.user, level,
		cloud.Command("juju", "grant", "-c", model.ControllerName, a.user, level, model.Owner+"/"+model.Name))
}

// errHiddenOffers matters because Juju leaves them out with no sign of it.
var errHiddenOffers = errors.New("Juju shows a model's offers only to its admins") //nolint:staticcheck // a proper name
