package cloudtest

import "github.com/juju-reaper/reaper/cloud"

// Stage is a scope of its own in some cloud, for one test. It sets the scene
// and reports the truth without going through the adapter under test. Its
// methods fail the test that made it.
type Stage interface {
	// Cloud is "openstack", "ec2" or "lxd".
	Cloud() string
	// Account is the id of the project or account.
	Account() string
	// Env is the environment that points a client at this stage.
	Env() map[string]string

	// Add creates a resource, waits until it has settled, and returns its id.
	// It reads Kind, Name, Description, Tags, Lock and Links, whose far ends must exist.
	//
	// Status asks for an instance that is "SHUTOFF", "ERROR" or "stopped".
	// An instance comes with one unnamed port in its MemberOf groups, which
	// goes when it does; on EC2 also with a root volume that has its tags. On
	// OpenStack it boots from its TakesAlong volume, if it has one. On LXD it
	// comes with nothing, Status may be "Stopped" or "Frozen", and Snapshots is read.
	//
	// A balancer or target group has the Listeners and Members of its Contents,
	// and an address may be AssociatedWith a balancer. On EC2 a balancer is
	// classic unless its Description is sim.NetworkBalancer, a role Uses its
	// policies, and a policy's Members are users.
	Add(r cloud.Resource) string
	// Remove deletes a resource as a third party would, and waits for it.
	Remove(ref cloud.Ref)
	// Resources returns what exists now, with at least Kind, ID, Name, Tags
	// and Status.
	Resources() []cloud.Resource
}
