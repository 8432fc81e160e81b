package cloudtest

import (
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

// Contract holds a provider to the comments of package cloud. It calls connect
// after Isolate(t, stage.Env()).
//
// Staging is slow on a real cloud, so the steps share one scene and run in
// order: first those that read, then those that take the scene apart.
func Contract(t *testing.T, newStage func(*testing.T) Stage, connect func(*testing.T) cloud.Provider) {
	stage := newStage(t)
	Isolate(t, stage.Env())
	s := &scene{t: t, stage: stage, staged: map[cloud.Ref]cloud.Resource{}}
	build, steps := s.build, s.steps()
	if s.onLXD() {
		build, steps = s.buildOnLXD, s.stepsOnLXD()
	}
	build()
	s.provider = connect(t)
	for _, step := range steps {
		t.Run(step.name, func(t *testing.T) {
			s.t = t
			step.run()
		})
	}
}

type step struct {
	name string
	run  func()
}

func (s *scene) steps() []step {
	return []step{
		{"scope is the stage's", s.checkScope},
		{"inventory lists what exists", s.checkInventory},
		{"resources are described", s.checkDescriptions},
		{"links say what holds what", s.checkLinks},
		{"observe leaves out only what is gone", s.checkObserve},
		{"locks are read", s.checkLocks},
		{"quotas and diagnosis are well formed", s.checkQuotasAndDiagnosis},
		{"no zero value stands for what was read otherwise", s.checkZerosWhenRead},
		{"no zero value stands for what was not read", s.checkZerosWhenUnread},
		{"the inventory has the cloud's clock", s.checkClock},
		{"reading has changed nothing", s.checkUnchanged},
		{"changes that come too late are not sent", s.checkLateChanges},
		{"deletes in the wrong order are refused", s.checkWrongOrder},
		{"refusals have changed nothing", s.checkUnchanged},
		{"set-tags leaves other tags", s.checkSetTags},
		{"own tags are written and removed", s.checkOwnTags},
		{"revoke-rule leaves other rules", s.checkRevokeRule},
		{"a batch survives vanished and locked members", s.checkBatch},
		{"unlock lets a delete through", s.checkUnlock},
		{"deletes in the right order succeed", s.checkRightOrder},
		{"a second delete is harmless", s.checkSecondDelete},
		{"only the bystanders are left, untouched", s.checkBystanders},
	}
}
