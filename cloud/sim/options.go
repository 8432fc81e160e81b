package sim

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// Never is the DeleteTime of a delete that is accepted and does not finish.
const Never = time.Duration(math.MaxInt64)

// Options describes a Cloud. The zero value is an instant, consistent
// OpenStack with one region, used by an ordinary member.
type Options struct {
	// Cloud is "openstack", "ec2", "lxd" or "kubernetes". The last has a Cluster in place of resources.
	Cloud string
	// Regions defaults to "RegionOne", or "us-east-1". On LXD they are the
	// projects, and the default is "default".
	Regions []string
	// Seed decides the account and every generated id.
	Seed uint64
	// PageSize caps every page, below what the client asks for.
	PageSize int
	// Latency delays every request.
	Latency time.Duration
	// DeleteTime is how long an instance, volume, snapshot or balancer takes to
	// go once its delete is accepted. It must not call the Cloud.
	DeleteTime func(cloud.Resource) time.Duration
	// ListLag keeps a resource out of listings for so long after it is added,
	// if that is after the first request. See also Quirks.HiddenFor.
	ListLag time.Duration
	// Flicker brings a resource back into listings for the second half of so
	// long after it has gone.
	Flicker time.Duration
	// IgnoreFilters makes listings return everything, whatever was asked for.
	IgnoreFilters bool
	// RetryAfter is the pause that a Throttle asks for: by default a second.
	RetryAfter time.Duration
	// Skew is how far the cloud's clock is ahead of the client's, or behind it
	// if negative. It shifts every time in a reply, the Date header included.
	// Times in this package's own API, such as Created, stay the client's.
	Skew time.Duration
	// Password is the password, application credential secret or secret key.
	// On LXD it is in each instance's user-data.
	Password string
	// Token is a valid Keystone token and the prefix of each one issued, or
	// EC2's session token.
	Token string

	// Admin gives the OpenStack user the admin role.
	Admin bool
	// NoCinder leaves block storage out of the catalog.
	NoCinder bool
	// Octavia adds load balancers to the catalog.
	Octavia bool
	// NoTrunks leaves Neutron's trunk extension out.
	NoTrunks bool
	// SoftDelete makes Nova keep a deleted server until it is force-deleted.
	SoftDelete bool
	// Quotas replaces default limits, by cloud.Quota's names. None is enforced.
	Quotas map[string]int
	// Users names, by id, those that a Creator may mean besides the credentials' own.
	Users map[string]string
	// TokenLifetime defaults to an hour.
	TokenLifetime time.Duration

	// RateLimits turns on EC2's documented token buckets.
	RateLimits bool
	// EmptyPages puts an empty page before each page of an EC2 listing.
	EmptyPages bool
	// TerminatedLinger is how long EC2 goes on listing a terminated instance:
	// by default an hour, and not at all if it is negative.
	TerminatedLinger time.Duration

	// Untrusted makes LXD treat the client as one whose certificate it does not know.
	Untrusted bool
	// Restricted confines LXD's client to the first project.
	Restricted bool
	// NewerLXD answers as LXD 6 is read to, rather than as 5.0.2 does.
	NewerLXD bool
}

func (o Options) withDefaults() Options {
	o.Cloud = cmp.Or(o.Cloud, "openstack")
	o.Password = cmp.Or(o.Password, "sim-password")
	o.RetryAfter = cmp.Or(o.RetryAfter, time.Second)
	o.TokenLifetime = cmp.Or(o.TokenLifetime, time.Hour)
	o.TerminatedLinger = cmp.Or(o.TerminatedLinger, time.Hour)
	region := homeRegion
	if o.Cloud != "ec2" {
		region = "RegionOne"
		o.Token = cmp.Or(o.Token, "sim-token")
	}
	if o.Cloud == "lxd" {
		region = lxdDefault
	}
	if len(o.Regions) == 0 {
		o.Regions = []string{region}
	}
	return o
}

// told returns a time as the cloud's own clock has it.
func (o *Options) told(t time.Time) time.Time { return t.Add(o.Skew).UTC() }

func (o *Options) isoTime(t time.Time) string { return o.told(t).Format(time.RFC3339) }

// Quirks is what may be odd about one resource, beyond what a cloud.Resource
// can say. A stuck state needs none: give the resource that Status.
type Quirks struct {
	// HiddenFor keeps the resource out of listings for so long from now.
	HiddenFor time.Duration
	// DownCell puts a server in a Nova cell, or on an LXD cluster member, that does not answer.
	DownCell bool
	// DeadHost holds a server in "deleting" until a delete is repeated at
	// least a minute after the first.
	DeadHost bool
	// AdminLock means that a member cannot lift the server's lock.
	AdminLock bool
	// FallBacks is how many accepted deletes of a volume or snapshot end back
	// at "available".
	FallBacks int
	// FailedDeletes is how many after those end at Cinder's "error_deleting", or
	// how many of an LXD instance's end in a failed operation.
	FailedDeletes int
	// StuckDetach leaves a volume "detaching", with a stale attachment, when
	// its instance goes.
	StuckDetach bool
	// StringTags are a server's or a Neutron resource's further tags, with commas
	// between them. They can give one key several values: "team=db,team=qa".
	StringTags string
	// Ephemeral makes an LXD instance go when it stops, even if it is protected.
	Ephemeral bool
	// Zone is an EC2 address's network border group.
	Zone string
	// LastStarted is when a stopped EC2 instance was started again, which renews its launch time.
	LastStarted time.Time
	// StopProtection refuses to terminate an EC2 instance, as a Lock does.
	StopProtection bool
	// EgressRules makes an EC2 group's RuleNames links egress rules.
	EgressRules bool
}

func (q Quirks) stringTags() []string {
	return strings.FieldsFunc(q.StringTags, func(r rune) bool { return r == ',' })
}
