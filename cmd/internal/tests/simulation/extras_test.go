package simulation

import (
	"slices"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

// extra is a twist that draws no number, so that the other twists of a seed stay as they were.
func (w *world) extra(name string, percent uint64) bool {
	if w.mode != full || w.hash(name)%100 >= percent {
		return false
	}
	w.cover("twist", name)
	w.twisted = append(w.twisted, name)
	return true
}

// addSecondController gives the client another controller, which has no part in the scene.
func (w *world) addSecondController() {
	if w.juju == nil || !w.extra("second controller", 15) {
		return
	}
	w.second = jujusim.New(jujusim.Options{Name: "second", UUID: secondUUID, Password: canaryJujuPassword, Provider: w.cloudOptions.Cloud})
	w.t.Cleanup(w.second.Close)
	w.must(w.second.WriteStore(jujuStore()))
}

// addRestoredVolume restores a backup of a target's volume, with its tags.
func (w *world) addRestoredVolume() {
	i := slices.IndexFunc(w.things, func(th *thing) bool { return th.storage && th.owner != nil && th.owner.doomed })
	if i < 0 || w.isLXD() || !w.extra("restored volume", 10) {
		return
	}
	m := w.things[i].owner
	restored := cloud.Resource{Kind: cloud.Volume, Name: "restored", CopySign: "restored", Created: time.Now().Add(-2 * day),
		Tags: map[string]string{modelTag: m.uuid, controllerTag: m.controller()}}
	volume := m.beside("copy from a backup", restored)
	volume.inJujusReach = true
	if w.isEC2() {
		volume.owner = m // a root disk is made from a snapshot too, so it may be the model's, and counts as left
	}
}
