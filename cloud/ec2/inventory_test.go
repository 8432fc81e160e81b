package ec2_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestInstanceStates(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		want := map[string]cloud.State{
			"pending": cloud.Starting, "running": cloud.Ready, "stopping": cloud.Down, "stopped": cloud.Down, "shutting-down": cloud.Deleting,
		}
		for status := range want {
			w.add(cloud.Resource{Kind: cloud.Instance, Status: status})
		}
		w.add(cloud.Resource{Kind: cloud.Instance, Status: "terminated"})
		got := map[string]cloud.State{}
		for _, r := range ofKind(w.connect().Inventory(w.t.Context()), cloud.Instance) {
			got[r.Status] = r.State
		}
		if diff := cmp.Diff(want, got); diff != "" {
			w.t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func TestInventoryTakesOneRoundOfSixCalls(t *testing.T) {
	inWorld(t, sim.Options{Latency: time.Second}, func(w *world) {
		w.addMany(cloud.Instance, 120)
		p := w.connect()
		before, start := len(w.Calls()), time.Now()
		inventory := p.Inventory(w.t.Context())
		if calls := len(w.Calls()) - before; calls != 6 || time.Since(start) != time.Second || len(ofKind(inventory, cloud.Instance)) != 120 {
			w.t.Errorf("%d resources took %d calls and %s of virtual time", len(inventory.Resources), calls, time.Since(start))
		}
	})
}

func TestInstanceThatOnlyALinkNames(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, instance := w.connect(), w.add(cloud.Resource{Kind: cloud.Instance})
		w.replace = func(_ *http.Request, form url.Values) *http.Response {
			if form.Get("Action") != "DescribeInstances" || form.Has("Filter.1.Name") {
				return nil
			}
			return reply(200, "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>")
		}
		if got := idsOf(ofKind(p.Inventory(w.t.Context()), cloud.Instance)); !slices.Equal(got, []string{instance.ID}) {
			w.t.Errorf("instances = %v", got)
		}
		w.fail("DescribeInstances", sim.ServerError, always)
		w.expect(p.Inventory(w.t.Context()).Unread[cloud.Instance], cloud.Transient)
	})
}

func TestObserveKeepsToTheFilterLimit(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		p, ids := w.connect(), idsOf(w.addMany(cloud.Volume, 450))
		for _, c := range []struct {
			ids            []string
			present, calls int
		}{{nil, 0, 0}, {[]string{"vol-*"}, 0, 1}, {ids[:400], 400, 2}, {slices.Concat(ids, ids), 450, 3}} {
			before := len(w.Calls())
			present, err := p.Observe(w.t.Context(), cloud.Volume, c.ids)
			if calls := len(w.Calls()) - before; err != nil || len(present) != c.present || calls != c.calls {
				w.t.Errorf("Observe of %d ids found %d in %d calls: %v", len(c.ids), len(present), calls, err)
			}
		}
		_, err := p.Observe(w.t.Context(), cloud.Volume, []string{""})
		w.expect(err, cloud.Failed, "without an id")
	})
}

func TestWhatOthersOwnHasAManager(t *testing.T) {
	sets := map[cloud.Kind]struct{ action, set, id string }{
		cloud.Port:          {"DescribeNetworkInterfaces", "networkInterfaceSet", "networkInterfaceId"},
		cloud.Volume:        {"DescribeVolumes", "volumeSet", "volumeId"},
		cloud.SecurityGroup: {"DescribeSecurityGroups", "securityGroupInfo", "groupId"},
		cloud.Address:       {"DescribeAddresses", "addressesSet", "allocationId"},
		cloud.Snapshot:      {"DescribeSnapshots", "snapshotSet", "snapshotId"},
	}
	inWorld(t, sim.Options{}, func(w *world) {
		p := w.connect()
		for _, c := range []struct {
			kind            cloud.Kind
			fields, manager string
		}{
			{cloud.Port, "<requesterManaged>true</requesterManaged><requesterId>amazon-elb</requesterId><description>ELB web</description>", "amazon-elb (ELB web)"},
			{cloud.Port, "<interfaceType>lambda</interfaceType>", "lambda"},
			{cloud.Port, "<attachment><instanceId>i-1</instanceId><instanceOwnerId>42</instanceOwnerId></attachment>", "account 42"},
			{cloud.Port, "<attachment><status>attached</status></attachment>", "an AWS service"},
			{cloud.Port, "<interfaceType>efa</interfaceType><requesterId>AIDA</requesterId><description>mine</description>", ""},
			{cloud.Volume, "<operator><managed>true</managed><principal>eks.amazonaws.com</principal></operator>", "eks.amazonaws.com"},
			{cloud.Volume, "<attachmentSet><item><instanceOwningService>ecs.amazonaws.com</instanceOwningService></item></attachmentSet>", "ecs.amazonaws.com"},
			{cloud.SecurityGroup, "<ownerId>42</ownerId>", "account 42"},
			{cloud.Address, "<serviceManaged>alb</serviceManaged>", "alb"},
			{cloud.Address, "<associationId>eipassoc-1</associationId>", "an AWS service"},
			{cloud.Snapshot, "<tagSet><item><key>aws:backup:source-resource</key></item></tagSet>", "AWS Backup"},
			{cloud.Snapshot, "<volumeId>vol-ffffffff</volumeId>", ""},
		} {
			s := sets[c.kind]
			w.answer(s.action, 200, element(s.action+"Response", element(s.set, element("item", element(s.id, "x-1")+c.fields))))
			r := w.observe(p, cloud.Resource{Kind: c.kind, ID: "x-1"})
			if r.Manager != c.manager || len(r.Links) > len(r.Linked(cloud.PartOf)) {
				w.t.Errorf("%s has Manager %q and links %v, want %q and none but to its balancer", c.fields, r.Manager, r.Links, c.manager)
			}
		}

		w.answer("DescribeSnapshots", 200, element("DescribeSnapshotsResponse",
			element("snapshotSet", "<item><snapshotId>snap-1</snapshotId><ownerId>42</ownerId></item>")))
		if inventory := p.Inventory(w.t.Context()); len(inventory.Unread) > 0 || len(ofKind(inventory, cloud.Snapshot)) > 0 {
			w.t.Errorf("with only another account's snapshot, Inventory = %+v", inventory)
		}
	})
}

func element(name, content string) string { return "<" + name + ">" + content + "</" + name + ">" }

func TestRuleLinksCarryTheCommandThatRevokesThem(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		const pairs = "<groups><item><groupId>sg-2</groupId></item><item><groupId>sg-1</groupId></item></groups>"
		w.answer("DescribeSecurityGroups", 200, element("DescribeSecurityGroupsResponse", element("securityGroupInfo", element("item",
			"<groupId>sg-1</groupId>"+
				element("ipPermissions", "<item><ipProtocol>tcp</ipProtocol><fromPort>0</fromPort><toPort>22</toPort>"+pairs+"</item>")+
				element("ipPermissionsEgress", "<item><ipProtocol>-1</ipProtocol>"+pairs+"</item>")))))
		want := []cloud.Link{{
			Type: cloud.RuleNames, To: cloud.Ref{Kind: cloud.SecurityGroup, ID: "sg-2"},
			Command: `aws ec2 revoke-security-group-ingress --region us-east-1 --group-id sg-1 --ip-permissions ` +
				`'[{"IpProtocol":"tcp","FromPort":0,"ToPort":22,"UserIdGroupPairs":[{"GroupId":"sg-2"}]}]' && ` +
				`aws ec2 revoke-security-group-egress --region us-east-1 --group-id sg-1 --ip-permissions ` +
				`'[{"IpProtocol":"-1","UserIdGroupPairs":[{"GroupId":"sg-2"}]}]'`,
		}}
		if diff := cmp.Diff(want, w.observe(w.connect(), cloud.Resource{Kind: cloud.SecurityGroup, ID: "sg-1"}).Links); diff != "" {
			w.t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func TestVolumeStates(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		want := map[string]cloud.State{"creating": cloud.Busy, "available": cloud.Ready, "error": cloud.Ready, "deleting": cloud.Deleting}
		items := "<item><volumeId>deleted</volumeId><status>deleted</status></item>"
		for status := range want {
			items += element("item", element("volumeId", status)+element("status", status))
		}
		w.answer("DescribeVolumes", 200, element("DescribeVolumesResponse", element("volumeSet", items)))
		got := map[string]cloud.State{}
		for _, r := range ofKind(w.connect().Inventory(w.t.Context()), cloud.Volume) {
			got[r.ID] = r.State
		}
		if diff := cmp.Diff(want, got); diff != "" {
			w.t.Errorf("(-want +got):\n%s", diff)
		}
	})
}
