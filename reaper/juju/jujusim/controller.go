package jujusim

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// Controller is a simulated controller. Its methods may be called at any time,
// from Intercept's function too.
type Controller struct {
	options Options
	tls     *tls.Config
	caCert  string
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// provisioner is held by one launch at a time, so that no group is made twice.
	provisioner chan struct{}

	// mu is never held over I/O, a call to the Cloud or a caller's Intercept.
	mu        sync.Mutex
	models    []*record
	byUUID    map[string]*record
	clouds    map[string]wire.Cloud
	migrated  map[string]Model
	destroyed map[string]bool
	calls     []Call
	hooks     []Hook
	intercept func(Call) Fault
	uuid      string
	down      bool
	hung      bool
	address   string
	loopback  bool
	listener  net.Listener
	conns     map[net.Conn]bool
}

// record is a Model with the work that is under way on it.
type record struct {
	Model
	launched map[string]bool
	ending   bool
}

// New returns a controller that has only its own model, admin/controller.
// Adding a model with IsController replaces that one.
func New(options Options) *Controller {
	options = options.withDefaults()
	c := &Controller{
		options: options, uuid: options.UUID, address: memoryAddress(options.UUID),
		byUUID: map[string]*record{}, clouds: map[string]wire.Cloud{}, migrated: map[string]Model{}, destroyed: map[string]bool{},
		conns: map[net.Conn]bool{}, provisioner: make(chan struct{}, 1),
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.tls, c.caCert = newCertificate()
	c.AddModel(plan.RecordedModel{Name: "controller", Owner: "admin", IsController: true})
	return c
}

// Name returns the controller's name in the client store.
func (c *Controller) Name() string { return c.options.Name }

// UUID returns the controller's UUID.
func (c *Controller) UUID() string { return c.options.UUID }

// Close ends every connection, launch and teardown, and waits for them.
func (c *Controller) Close() {
	c.locked(c.cancel)
	c.disconnect()
	c.running.Wait()
}

func (c *Controller) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// AddModel adds a model, or replaces the one with its UUID, and returns that
// UUID. Only Name is needed.
func (c *Controller) AddModel(m plan.RecordedModel) string {
	o := c.options
	m.Owner, m.Life = cmp.Or(m.Owner, o.User), cmp.Or(m.Life, "alive")
	m.UUID = cmp.Or(m.UUID, uuidOf(o.UUID+m.Owner+"/"+m.Name))
	m.ControllerName, m.ControllerUUID = o.Name, o.UUID
	// No cloud has two types.
	if m.Cloud == "" && m.Provider != "" && m.Provider != o.Provider {
		m.Cloud = m.Provider
	}
	m.Provider, m.Cloud, m.Region = cmp.Or(m.Provider, o.Provider), cmp.Or(m.Cloud, o.CloudName), cmp.Or(m.Region, o.Region)
	if m.Since.IsZero() {
		m.Since = time.Now()
	}
	c.AddCloud(m.Cloud, m.Provider, "", m.Region)
	r := &record{launched: map[string]bool{}}
	r.Model = Model{RecordedModel: m, Shared: m.Owner == o.User, ConsumedDying: m.Life != "alive"}.clone()
	c.locked(func() {
		c.forget(m.UUID)
		if m.IsController {
			for _, old := range list.Filter(c.models, func(old *record) bool { return old.IsController }) {
				c.forget(old.UUID)
			}
		}
		c.models = append(c.models, r)
		c.byUUID[m.UUID] = r
		c.advance(r)
	})
	return m.UUID
}

// Update changes a model, if it exists. change must not call the Controller.
func (c *Controller) Update(uuid string, change func(*Model)) {
	c.locked(func() {
		if r := c.find(uuid); r != nil {
			change(&r.Model)
			c.advance(r)
		}
	})
}

// RemoveModel forgets a model, and leaves its resources and its connections to
// other models' offers.
func (c *Controller) RemoveModel(uuid string) { c.locked(func() { c.forget(uuid) }) }

// Migrate moves a model to a controller elsewhere, and leaves a redirect. It
// retags nothing.
func (c *Controller) Migrate(uuid string) {
	c.locked(func() {
		if r := c.find(uuid); r != nil {
			c.migrated[uuid] = r.Model
			c.forget(uuid)
		}
	})
}

// Model returns a copy of a model, and whether the controller has it.
func (c *Controller) Model(uuid string) (model Model, exists bool) {
	c.Update(uuid, func(m *Model) { model, exists = m.clone(), true })
	return model, exists
}

// Models returns a copy of every model, in the order that they were added.
func (c *Controller) Models() (models []Model) {
	c.locked(func() { models = list.Map(c.models, (*record).clone) })
	return models
}

// Calls returns every call so far, in order.
func (c *Controller) Calls() (calls []Call) {
	c.locked(func() { calls = slices.Clone(c.calls) })
	return calls
}

// Hooks returns the hooks that removals have run.
func (c *Controller) Hooks() (hooks []Hook) {
	c.locked(func() { hooks = slices.Clone(c.hooks) })
	return hooks
}

// Intercept has f see each call before it is carried out. Calls on different
// connections reach it concurrently. nil removes it.
func (c *Controller) Intercept(f func(Call) Fault) { c.locked(func() { c.intercept = f }) }

// SetHung makes the controller accept connections and answer no call.
func (c *Controller) SetHung(hung bool) { c.locked(func() { c.hung = hung }) }

// AnswerAs drops every connection, and from then on has a controller with
// another UUID answer, with the same certificate and password.
func (c *Controller) AnswerAs(uuid string) {
	c.locked(func() { c.uuid = uuid })
	c.dropConnections()
}

func (c *Controller) find(uuid string) *record { return c.byUUID[uuid] }

func (c *Controller) forget(uuid string) {
	if r := c.find(uuid); r != nil {
		i := slices.Index(c.models, r)
		c.models = slices.Delete(c.models, i, i+1)
		delete(c.byUUID, uuid)
	}
}

// spawn starts a goroutine that Close waits for. It needs the lock.
func (c *Controller) spawn(f func()) bool {
	if c.ctx.Err() != nil {
		return false
	}
	c.running.Go(f)
	return true
}

func (m Model) clone() Model {
	m.Machines, m.Volumes, m.Offers = slices.Clone(m.Machines), slices.Clone(m.Volumes), slices.Clone(m.Offers)
	m.Consumed, m.Blocks, m.Problems = slices.Clone(m.Consumed), slices.Clone(m.Blocks), slices.Clone(m.Problems)
	m.Grants = maps.Clone(m.Grants)
	for i := range m.Machines {
		machine := &m.Machines[i]
		machine.Units, machine.Addresses = slices.Clone(machine.Units), slices.Clone(machine.Addresses)
	}
	for i := range m.Offers {
		m.Offers[i].Connections = slices.Clone(m.Offers[i].Connections)
	}
	return m
}
