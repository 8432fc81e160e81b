package jujusuite

import (
	"slices"

	"github.com/juju-reaper/reaper/cloud"
)

// routes are the two ways in which reaper reaches a controller.
var routes = []string{"api", "cli"}

type scene struct {
	name string
	play func(*world)
}

// scenes may run side by side on one controller. The slowest come first.
var scenes []scene

func init() {
	scenes = []scene{
		{"expiry", expiryCycle}, {"hooks", killRunsNoHook}, {"stuck", stuckOnStorage}, {"offers", offerInUse}, {"others", anotherUsersModel},
		{"drift", ghostAndDuplicate}, {"keep", keepStorage}, {"forgotten", forgottenModel}, {"blocks", blocksAndRemovals},
		{"nightly", nightlySweep}, {"suspended", suspendedCredential}, {"client", troubleOnTheClient}, {"follow", onlyTheClient},
	}
}

// oneMachine is the cheapest model that has something in the cloud.
var oneMachine = []app{{name: "db"}}

// bystanders are beside every scene: a healthy model, and a volume that another once released.
type bystanders struct {
	model    *model
	released cloud.Ref
}

func addBystanders(s stage) bystanders {
	b := bystanders{model: &model{name: "bystander", owner: admin, groups: true, apps: []app{{name: "db", storage: "data"}}}}
	s.deploy(b.model)
	volume := cloud.Resource{Kind: cloud.Volume, Name: "juju-0a1b2c-earlier-volume-0",
		Tags: map[string]string{"juju-model-uuid": "", "juju-controller-uuid": "", "juju-storage-instance": "data/0"}}
	all := s.Resources()
	if i := slices.IndexFunc(all, func(r cloud.Resource) bool { return r.Name == volume.Name }); i >= 0 {
		b.released = all[i].Ref()
	} else {
		b.released = cloud.Ref{Kind: cloud.Volume, ID: s.Add(volume)}
	}
	return b
}

func (b bystanders) beside(w *world, play func(*world)) {
	wantUnchanged := w.watch(b.model)
	play(w)
	wantUnchanged()
	if _, exists := w.find(b.released); !exists {
		w.t.Error("another model's released volume is gone")
	}
}
