package view

import (
	"fmt"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
	"github.com/juju-reaper/reaper/plan"
)

var (
	now    = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	shared = plan.Place{Target: "shared", Cloud: "openstack", Account: "5e52c4bb25954dbe8ce78e65a10e0b8d", Region: "RegionOne"}
	east   = plan.Place{Target: "ci", Cloud: "ec2", Account: "123456789012", Region: "us-east-1"}
	west   = plan.Place{Target: "ci", Cloud: "ec2", Account: "123456789012", Region: "us-west-2"}
)

var uuidOf = fixture.UUID

// scene builds a document. New resources belong to the latest model.
type scene struct {
	*plan.Document
	place plan.Place
}

func newScene(purpose plan.Purpose) *scene {
	return &scene{place: shared, Document: &plan.Document{
		Format: plan.Format, Purpose: purpose, Created: now, Selected: purpose == plan.Kill || purpose == plan.Wait,
		Scopes:      []plan.Scope{{Place: shared, AccountName: "qa"}},
		Controllers: []plan.Controller{{Name: "lab", UUID: uuidOf("lab"), Version: "3.6.4", Answered: true, Complete: true}},
	}}
}

func (s *scene) model(name string, state plan.ModelState, action plan.Action, reason plan.Reason) *plan.Model {
	s.Models = append(s.Models, plan.Model{
		UUID: uuidOf(name), Name: name, Owner: "admin", Target: s.place.Target,
		State: state, Action: action, Reason: reason, Created: now.Add(-72 * time.Hour),
	})
	return &s.Models[len(s.Models)-1]
}

func (s *scene) add(kind cloud.Kind, name string) *plan.Item {
	m := &s.Models[len(s.Models)-1]
	item := plan.Item{
		Kind: kind, ID: uuidOf(string(kind) + name), Name: name, ModelUUID: m.UUID, Place: s.place,
		Action: plan.Delete, Reason: m.Reason, Evidence: plan.EvidenceTag,
	}
	if m.Action == plan.Keep {
		item.Action = plan.Keep
	}
	switch kind {
	case cloud.Instance:
		item.Size = cloud.Size{VCPUs: 4, RAMMiB: 8192, DiskGiB: 20}
	case cloud.Volume:
		item.DiskGiB = 100
	}
	m.Usage.Add(kind, item.Size)
	s.Resources = append(s.Resources, item)
	return &s.Resources[len(s.Resources)-1]
}

func (s *scene) instances(n int) {
	m := s.Models[len(s.Models)-1]
	for i := range n {
		s.add(cloud.Instance, fmt.Sprintf("juju-%s-%s-%d", m.UUID[30:], m.Name, i))
	}
}

// ran gives every delete the outcome, and takes every certain step.
func (s *scene) ran(outcome plan.Outcome) *scene {
	s.Run = &plan.Run{Seconds: 42.3, Changed: true, Confirmed: outcome == plan.Gone}
	take := func(steps []plan.Step) {
		for i := range steps {
			steps[i].Done = !steps[i].IfStuck
		}
	}
	for i := range s.Resources {
		item := &s.Resources[i]
		take(item.Steps)
		item.Outcome = plan.Kept
		if item.Action == plan.Delete {
			item.Outcome = outcome
		}
	}
	for _, m := range s.Models {
		take(m.Steps)
	}
	return s
}

func shop(purpose plan.Purpose) *scene {
	s := newScene(purpose)
	s.model("shop", plan.StateAlive, plan.Delete, plan.ReasonRequested)
	s.instances(2)
	s.add(cloud.Volume, "juju-shop-volume-0")
	s.add(cloud.SecurityGroup, "juju-"+uuidOf("lab")+"-"+uuidOf("shop")+"-1").Evidence = plan.EvidenceName
	s.add(cloud.Port, "").Evidence = plan.EvidenceInstance
	return s
}

func killPlan() *scene {
	s := shop(plan.Kill)
	s.Models[0].Steps = []plan.Step{{Op: plan.OpRemoveOffer, Arg: "db"}, {Op: plan.OpDestroyModel}, {Op: plan.OpDropRecord, IfStuck: true}}
	s.Resources[0].Steps = []plan.Step{{Op: plan.OpUnlock}}
	s.Resources[2].Steps = []plan.Step{{Op: plan.OpResetState, IfStuck: true}}
	mine := s.add(cloud.Volume, "backups")
	mine.Action, mine.Reason, mine.Evidence = plan.Keep, plan.ReasonNotOwned, plan.EvidenceAttachment
	ip := s.add(cloud.Address, "203.0.113.7")
	ip.Action, ip.Reason, ip.Evidence = plan.Keep, plan.ReasonNotIncluded, plan.EvidenceAddress
	ip.Detail = "Juju does not mark addresses, so it may be yours; --include addresses deletes it"
	return s
}

func killLeft() *scene {
	s := killPlan().ran(plan.Gone)
	volume, group := &s.Resources[2], &s.Resources[3]
	volume.Outcome, volume.Left, volume.Detail = plan.Failed, true, "it is in error_deleting, which only an administrator can reset"
	volume.Command = "openstack volume set --state error " + volume.ID + " && openstack volume delete " + volume.ID
	volume.Steps[0].Error = "403: policy does not allow it"
	group.Outcome, group.Left = plan.Blocked, true
	group.BlockedBy = []plan.Blocker{{Ref: cloud.Ref{Kind: cloud.Port, ID: uuidOf("vip")}, Name: "vip", Detail: "it is not the model's"}}
	s.Models[0].Outcome, s.Models[0].Left = plan.Timeout, true
	return s
}

func refusedKill() *scene {
	s := killPlan()
	s.Refusals = []plan.Refusal{{Reason: plan.ReasonOffer, ModelUUID: uuidOf("shop"), Detail: "model web consumes offer db; add --break-offers"}}
	s.Models[0].Next = "reaper kill shop --break-offers"
	return s
}

// project is what a sweep or a status sees.
func project(purpose plan.Purpose) *scene {
	s := newScene(purpose)
	s.Scopes[0].Quotas = []cloud.Quota{
		{Name: "vcpus", Used: 198, Limit: 200}, {Name: "ram_mib", Used: 380 << 10, Limit: 512 << 10},
		{Name: "volumes", Used: 9, Limit: -1}, {Name: "security_groups", Used: 97, Limit: 100},
	}
	s.Scopes[0].Other = plan.Usage{Resources: 14, Instances: 6, Size: cloud.Size{VCPUs: 38, RAMMiB: 64 << 10, DiskGiB: 900}}

	k8s := s.model("k8s", plan.StateAlive, plan.Prune, plan.ReasonDuplicate)
	k8s.Next = "reaper status k8s"
	surplus := s.add(cloud.Instance, "juju-k8s-0")
	surplus.Detail = "Juju's machine 0 is " + uuidOf("real")
	k8s.Usage = plan.Usage{Resources: 60, Instances: 20, Size: cloud.Size{VCPUs: 80, RAMMiB: 160 << 10, DiskGiB: 1230}}
	s.Findings = []plan.Finding{
		{Kind: plan.FindingDuplicate, ModelUUID: k8s.UUID, Target: "shared", Machine: "0", Resource: surplus.Ref(), Detail: "Juju uses another instance"},
		{
			Kind: plan.FindingGhost, ModelUUID: k8s.UUID, Target: "shared", Machine: "1", Units: []string{"etcd/1", "worker/3"},
			Detail: "Juju says started, but its instance is gone", Command: "reaper sweep --include ghosts",
		},
	}
	s.model("zaza-91c2", plan.StateGone, plan.Delete, plan.ReasonModelGone).Next = "reaper sweep"
	s.instances(12)
	s.model("old-ci", plan.StateStuck, plan.Keep, plan.ReasonNotIncluded).Next = "reaper kill old-ci --break-offers"
	s.instances(8)
	nameless := s.model("nameless", plan.StateGone, plan.Keep, plan.ReasonYoung)
	nameless.Name, nameless.Owner, nameless.Created = "", "", now.Add(-20*time.Minute)
	nameless.Detail = "its youngest resource is 20m old"
	s.add(cloud.SecurityGroup, "juju-group")
	return s
}

func statusOfModel() *scene {
	s := project(plan.Status)
	s.Selected, s.Models, s.Resources = true, s.Models[:1], s.Resources[:1]
	s.Models[0].Next = "reaper sweep"
	s.Models[0].Machines = []plan.MachineStatus{
		{Machine: plan.Machine{ID: "0", Type: plan.CloudMachine, InstanceID: uuidOf("real"), Agent: "started"}, Instances: []plan.MachineInstance{
			{ID: uuidOf("real"), Status: "ACTIVE", Recorded: true}, {ID: s.Resources[0].ID, Status: "BUILD"},
		}},
		{Machine: plan.Machine{ID: "1", Type: plan.CloudMachine, InstanceID: uuidOf("ghost"), Agent: "started"}},
		{Machine: plan.Machine{ID: "1/lxd/0", Type: plan.ContainerMachine, Agent: "down"}},
		{Machine: plan.Machine{ID: "2", Type: plan.PendingMachine, Agent: "pending"}},
	}
	return s
}

// fleet is a sweep of two targets, one of them refused.
func fleet() *scene {
	s := project(plan.Sweep)
	s.Refusals = []plan.Refusal{{Reason: plan.ReasonTooMany, Target: "shared", Detail: "13 instances is over --max-instances 10"}}
	for i := range s.Resources {
		s.Resources[i].Action, s.Resources[i].Reason = plan.Keep, plan.ReasonRefused
	}
	for i := range s.Models {
		s.Models[i].Action, s.Models[i].Reason, s.Models[i].Next = plan.Keep, plan.ReasonRefused, ""
	}
	s.Scopes = append(s.Scopes, plan.Scope{Place: east}, plan.Scope{Place: west, Unread: []cloud.Kind{cloud.Snapshot}})
	s.Errors = []plan.Problem{{Target: "ci", Detail: "us-west-2: listing snapshots is denied; grant ec2:DescribeSnapshots"}}
	s.place = east
	s.model("zaza-7f01", plan.StateUnknown, plan.Delete, plan.ReasonExpired)
	s.instances(2)
	s.place = west
	s.add(cloud.Volume, "data")
	return s
}

func large(instances int) *scene {
	s := shop(plan.Kill)
	for i := range instances {
		s.add(cloud.Instance, fmt.Sprint("worker-", i))
	}
	return s
}

func edited(s *scene, edit func(*scene)) *scene {
	edit(s)
	return s
}

func screens() map[string]*scene {
	return map[string]*scene{
		"kill-plan":     killPlan(),
		"kill-large":    large(995),
		"kill-done":     killPlan().ran(plan.Gone),
		"kill-accepted": shop(plan.Kill).ran(plan.Accepted),
		"kill-left":     killLeft(),
		"kill-refused":  refusedKill(),
		"kill-nothing":  newScene(plan.Kill),
		"wait-done":     edited(newScene(plan.Wait), func(s *scene) { s.Run = &plan.Run{Seconds: 2, Confirmed: true} }),
		"wait-interrupted": edited(shop(plan.Wait).ran(plan.Gone), func(s *scene) {
			s.Run = &plan.Run{Seconds: 75, Interrupted: true}
			s.Models[0].Action = plan.Keep
			for i := range s.Resources {
				s.Resources[i].Action = plan.Keep
			}
			s.Resources[0].Outcome, s.Resources[0].Left = plan.Timeout, true
		}),
		"sweep-plan":   project(plan.Sweep),
		"sweep-done":   project(plan.Sweep).ran(plan.Gone),
		"sweep-fleet":  fleet(),
		"status":       project(plan.Status),
		"status-model": statusOfModel(),
		"errors-only":  edited(newScene(plan.Sweep), func(s *scene) { s.Errors = []plan.Problem{{Detail: "sign-in failed: check OS_PASSWORD"}} }),
	}
}
