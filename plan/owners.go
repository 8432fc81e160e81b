package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan/internal/rules"
)

// owners is the models, and whose each resource is.
type owners struct {
	*request
	*graph
	notes
	models []*model
	byUUID map[string]*model
	claims []claim
	// recollections holds what the journal and the earlier plan say of resources.
	recollections map[Key]recollection
	workloads     map[*region]*rules.Workload
}

// claim ties a resource to a model, or says why it does not.
type claim struct {
	model    *model
	evidence Evidence
	via      cloud.Ref
	// byShortName means that the evidence rests on a short name, its own or its bearer's.
	byShortName bool
	// disputed means that two records list it, so that it can be nobody's.
	disputed bool
	// twinned means that another has the same marks, and nothing tells which is the copy. Were
	// the likelier one deleted, the next run would take the other for the original.
	twinned bool
	// recordedBy is a model whose record lists it, whatever its tags say.
	recordedBy *model
	// formerly is the model that it was released from, or is remembered as part of.
	formerly *model
	// lapsed says why a record or a memory that names it does not count.
	lapsed string
	// hinted means that a cluster of formerly has a share in it, and made that one of model made it.
	hinted bool
	made   *rules.Claim
}

type recollection struct {
	*Item
	tentative bool
}

func (o *owners) claim(n *node) *claim { return &o.claims[n.index] }

func (o *owners) owner(n *node) *model { return o.claim(n).model }

// proven reports whether the evidence is enough to delete n with no opt-in.
func (o *owners) proven(n *node) bool {
	return !o.claim(n).byShortName && rules.Evidence(o.claim(n).evidence).Proof
}

// marked reports whether Juju itself would recognise n by its tag or name.
func (o *owners) marked(n *node) bool { return rules.Evidence(o.claim(n).evidence).Mark }

// claimable reports whether evidence short of a mark could make n a model's.
func (o *owners) claimable(n *node) bool {
	return o.owner(n) == nil && !n.mark.Unownable && !o.claim(n).disputed && n.Manager == ""
}

// optedIn reports whether an --include word makes up for what n's evidence lacks.
func (o *owners) optedIn(n *node) bool {
	c := o.claim(n)
	return (c.byShortName && o.policy.Include.NameMatches) || slices.Contains(o.included, rules.Evidence(c.evidence).Include)
}

// ensure returns the model with this UUID, adding it if it is new.
func (o *owners) ensure(uuid string) *model {
	if o.byUUID[uuid] == nil {
		o.byUUID[uuid] = &model{uuid: uuid, named: map[string]bool{}}
		o.models = append(o.models, o.byUUID[uuid])
	}
	return o.byUUID[uuid]
}

// hostedBy returns the other models of the controller whose own model is m.
func (o *owners) hostedBy(m *model) []*model {
	return filter(o.models, func(other *model) bool {
		return other != m && other.exists() && slices.Contains(other.controllers, m.controllerUUID)
	})
}

// consumerMayLive reports whether the far end of a connection may still need the offer.
// It can be on any controller and any cloud, so only its own controller's word ends that.
func (o *owners) consumerMayLive(connection Connection) bool {
	consumer := cmp.Or(o.byUUID[connection.ConsumerUUID], noModel)
	if consumer.listed {
		return !consumer.dying()
	}
	return consumer.controller == nil || !consumer.departed || consumer.moved
}

const consumedByModel = " is consumed by model "

func (o *owners) describeConnection(offer Offer, connection Connection) string {
	consumer := cmp.Or(o.byUUID[connection.ConsumerUUID], &model{uuid: connection.ConsumerUUID})
	return fmt.Sprintf("offer %s"+consumedByModel+"%s through relation %d (%s)", offer.Name, consumer.label(), connection.RelationID, connection.Status)
}

// handle returns the shortest argument that is sure to mean m.
func (o *owners) handle(m *model) string {
	namesake := slices.ContainsFunc(o.models, func(other *model) bool { return other != m && other.name == m.name && other.exists() && other.inView() })
	switch {
	case !m.listed || m.isAside() || namesake || !isModelName(m.name):
		return m.uuid
	case m.anotherUsers():
		return m.owner + "/" + m.name
	}
	return m.name
}

func (o *owners) killCommand(m *model) string {
	if m.listed && slices.ContainsFunc(m.record.Offers, func(offer Offer) bool {
		return slices.ContainsFunc(offer.Connections, func(c Connection) bool { return o.consumerMayLive(c) })
	}) {
		return m.command("kill", o.handle(m), "--break-offers")
	}
	return m.command("kill", o.handle(m))
}
