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
	s := newScene(t, newStage(t))
	if s.onLXD() {
		s.buildOnLXD()
		s.play(connect(t), s.stepsOnLXD())
		return
	}
	s.build()
	s.play(connect(t), s.steps())
}

func newScene(t *testing.T, stage Stage) *scene {
	Isolate(t, stage.Env())
	return &scene{t: t, stage: stage, staged: map[cloud.Ref]cloud.Resource{}}
}

func (s *scene) play(provider cloud.Provider, steps []step) {
	s.provider = provider
	whole := s.t
	for _, step := range steps {
		whole.Run(step.name, func(t *testing.T) {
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
		{"changes that come too late are not sent", func() { s.checkLateChanges(s.stopped, s.snapshot, s.looseAddress, s.namingGroup) }},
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

// leniency is a way in which moto differs from EC2. The suite skips the check
// concerned on moto, and makes it on every other stage.
type leniency string

// Every difference of moto's that the suite excuses.
const (
	deletesGroupInUse   leniency = "deletes a group that an interface uses"
	deletesNamedGroup   leniency = "deletes a group that another group's rule names"
	deletesAttachedPort leniency = "deletes an interface that is attached"
	keepsAssociation    leniency = "keeps an address associated with an interface that is deleted"
	makesNoInterfaces   leniency = "makes no interfaces for a balancer"
	ignoresProtection   leniency = "deletes a balancer that has deletion protection"
	tellsNoCPUs         leniency = "gives no CpuOptions, so an instance has no vCPUs"
)

func (s *scene) excused(difference leniency) bool {
	_, onMoto := s.stage.(*motoLab)
	if onMoto {
		s.t.Logf("not checked: moto %s", difference)
	}
	return onMoto
}
