package sim

import (
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

func terminate(refs ...cloud.Ref) string {
	return "TerminateInstances" + numbered("InstanceId", idsOf(refs...)...)
}

func TestEC2Refuses(t *testing.T) {
	s := newScene(t, Options{Cloud: "ec2"})
	used, named := s.create(cloud.SecurityGroup), s.create(cloud.SecurityGroup)
	naming := s.create(cloud.SecurityGroup, cloud.Link{Type: cloud.RuleNames, To: named, ID: "sgr-1"})
	instance := s.create(cloud.Instance, link(cloud.MemberOf, used))
	root := s.Resources()[1]
	port := s.create(cloud.Port, link(cloud.BoundTo, instance))
	address := s.create(cloud.Address, link(cloud.AssociatedWith, port))
	managed := s.put(cloud.Resource{Kind: cloud.Port, Manager: "amazon-elb"})
	standard := s.put(cloud.Resource{Kind: cloud.SecurityGroup, Name: "default"})
	for _, c := range []struct{ form, code string }{
		{"DeleteSecurityGroup&GroupId=" + used.ID, "DependencyViolation"},
		{"DeleteSecurityGroup&GroupId=" + named.ID, "DependencyViolation"},
		{"DeleteSecurityGroup&GroupId=" + standard.ID, "CannotDelete"},
		{"DeleteVolume&VolumeId=" + root.ID, "VolumeInUse"},
		{"DetachVolume&VolumeId=" + root.ID, "IncorrectState"},
		{"DeleteVolume&VolumeId=vol-0", "InvalidVolume.NotFound"},
		{"DeleteNetworkInterface&NetworkInterfaceId=" + port.ID, "InvalidNetworkInterface.InUse"},
		{"DeleteNetworkInterface&NetworkInterfaceId=" + managed.ID, "InvalidParameterValue"},
		{"ReleaseAddress&AllocationId=" + address.ID, "InvalidIPAddress.InUse"},
		{"ReleaseAddress&NetworkBorderGroup=other&AllocationId=" + address.ID, "InvalidAddress.NotFound"},
		{"RevokeSecurityGroupEgress&SecurityGroupRuleId.1=sgr-1&GroupId=" + naming.ID, "InvalidSecurityGroupRuleId.NotFound"},
		{terminate(instance, cloud.Ref{ID: "i-0"}), "InvalidInstanceID.NotFound"},
		{terminate(instance) + "&DryRun=true", "DryRunOperation"},
		{"CreateTags&Tag.1.Key=k" + numbered("ResourceId", root.ID, "vol-0"), "InvalidVolume.NotFound"},
		{"DescribeInstances" + numbered("InstanceId", instance.ID, "i-0"), "InvalidParameterCombination"},
		{"DescribeInstances&MaxResults=5&InstanceId.1=" + instance.ID, "InvalidParameterCombination"},
		{"DescribeInstances&MaxResults=4", "InvalidParameterValue"},
		{"DescribeInstances&Filter.1.Name=colour&Filter.1.Value.1=red", "InvalidParameterValue"},
		{"DescribeInstances&Filter.1.Name=instance-id" + numbered("Filter.1.Value", make([]string, 201)...), "FilterLimitExceeded"},
	} {
		s.ec2(c.form, c.code)
	}
	same(t, "changes", s.Changes(), nil)

	s.ec2("RevokeSecurityGroupIngress&SecurityGroupRuleId.1=sgr-1&GroupId="+naming.ID, "")
	s.ec2("DeleteSecurityGroup&GroupId="+named.ID, "")
	s.wantStatus(named, "gone")
}

func TestProtectionFailsTheWholeCall(t *testing.T) {
	s := newScene(t, Options{Cloud: "ec2"})
	protected := s.put(cloud.Resource{Kind: cloud.Instance, Lock: cloud.Locked})
	beside := s.create(cloud.Instance)
	s.ec2(terminate(protected, beside), "OperationNotPermitted")
	s.wantStatus(beside, "running")
	s.ec2("ModifyInstanceAttribute&DisableApiTermination.Value=false&InstanceId="+protected.ID, "")
	s.ec2(terminate(protected, beside), "")
	same(t, "resources", len(s.Resources()), 0)
}

func TestInstanceShutsDownThenLingers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{Cloud: "ec2", DeleteTime: func(cloud.Resource) time.Duration { return time.Minute }})
		instance := s.create(cloud.Instance)
		s.ec2(terminate(instance)+"&SkipOsShutdown=true", "")
		if call := s.Calls()[0]; !call.SkipOSShutdown || !call.Changing || call.Listing || call.Kind != cloud.Instance {
			t.Errorf("the call is %+v", call)
		}
		for _, want := range [][]string{{"shutting-down"}, {"terminated"}, nil} {
			same(t, "states", s.ec2("DescribeInstances", "").texts("name"), want)
			time.Sleep(time.Hour)
		}
		s.ec2(terminate(instance), "InvalidInstanceID.NotFound")
	})
}

func TestBucketsAreKeptForEachAction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{Cloud: "ec2", RateLimits: true})
		drain := func(form, code string, tokens int) {
			t.Helper()
			for range tokens {
				s.ec2(form, code)
			}
			s.ec2(form, "RequestLimitExceeded")
		}
		drain("DeleteSecurityGroup&GroupId=sg-0", "InvalidGroup.NotFound", 50)
		drain("DeleteVolume&VolumeId=vol-0", "InvalidVolume.NotFound", 100)
		drain("DescribeVolumes&MaxResults=5", "", 100)
		drain(terminate(slices.Repeat([]cloud.Ref{s.create(cloud.Instance)}, 500)...), "", 2)
		time.Sleep(time.Second)
		drain("DeleteVolume&VolumeId=vol-0", "InvalidVolume.NotFound", 5)
	})
}

func TestPagesMayBeShortOrEmpty(t *testing.T) {
	s := newScene(t, Options{Cloud: "ec2", PageSize: 2, EmptyPages: true})
	ids := idsOf(s.create(cloud.Volume), s.create(cloud.Volume), s.create(cloud.Volume))
	var pages [][]string
	for token := ""; len(pages) < 10; {
		got := s.ec2("DescribeVolumes&MaxResults=500"+token, "")
		pages = append(pages, got.texts("volumeId"))
		if got.texts("nextToken") == nil {
			break
		}
		token = "&NextToken=" + got.texts("nextToken")[0]
	}
	same(t, "pages", pages, [][]string{nil, ids[:2], nil, ids[2:]})
}

func TestListingsSelectByOwner(t *testing.T) {
	s := newScene(t, Options{Cloud: "ec2"})
	own, public := s.create(cloud.Snapshot), s.AddForeign(cloud.Resource{Kind: cloud.Snapshot})
	for query, want := range map[string][]string{
		"":              {own.ID, public},
		"&Owner.1=self": {own.ID},
		"&Filter.1.Name=owner-id&Filter.1.Value.1=" + s.Account(): {own.ID},
	} {
		same(t, query, s.ec2("DescribeSnapshots"+query, "").texts("snapshotId"), want)
	}
}

func TestBadKeysAndClosedRegionsLookAlike(t *testing.T) {
	s := newScene(t, Options{Cloud: "ec2"})
	same(t, "regions", s.ec2("DescribeRegions", "").texts("regionName"), []string{"us-east-1"})
	if got, err := s.send(s.ec2Request("DescribeVolumes", "wrong")); err != nil || got.status != http.StatusUnauthorized {
		t.Errorf("a wrong secret gets %+v, %v", got, err)
	}
	s.region = "af-south-1"
	s.ec2("DescribeVolumes", "AuthFailure")
	s.ec2("GetCallerIdentity", "InvalidClientTokenId")
}
