package cloudtest

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

const motoRegion = "us-east-1"

// motoLab is one account on the moto server that lab/ec2 runs.
type motoLab struct {
	t        testing.TB
	client   *http.Client
	endpoint string
	account  string
	// keys and subnet are as moto described them.
	keys, subnet motoNode
	// turn lets one request in at a time: moto's state has no locks.
	turn sync.Mutex
}

// motoNode is an element of a reply.
type motoNode struct {
	XMLName  xml.Name
	Text     string     `xml:",chardata"`
	Children []motoNode `xml:",any"`
}

// all returns the elements at a path below n, such as "volumeSet>item".
func (n motoNode) all(path string) (found []motoNode) {
	if path == "" {
		return []motoNode{n}
	}
	name, below, _ := strings.Cut(path, ">")
	for _, child := range n.Children {
		if child.XMLName.Local == name {
			found = append(found, child.all(below)...)
		}
	}
	return found
}

// first is empty if nothing is at the path.
func (n motoNode) first(path string) motoNode { return append(n.all(path), motoNode{})[0] }

func (n motoNode) text(path string) string { return n.first(path).Text }

// MotoLab returns a fresh account on moto, which holds only a default group. It
// skips the test unless LAB_TESTS is 1 or "ec2", and is safe for concurrent use.
func MotoLab(t testing.TB) Stage {
	t.Helper()
	skipWithout(t, "ec2")
	m := &motoLab{
		t:        t,
		client:   &http.Client{Timeout: time.Minute, Transport: &http.Transport{}}, // without a proxy
		endpoint: "http://127.0.0.1:" + motoPort(),
		account:  fmt.Sprint(200_000_000_000 + rand.Int64N(700_000_000_000)),
	}
	t.Cleanup(m.client.CloseIdleConnections)
	// moto makes an account for whichever number a role's ARN holds.
	assumed := m.send("AssumeRole", "RoleArn", "arn:aws:iam::"+m.account+":role/test", "RoleSessionName", "test")
	m.keys = assumed.first("AssumeRoleResult>Credentials")
	if m.subnet = m.send("DescribeSubnets").first("subnetSet>item"); m.subnet.text("subnetId") == "" {
		t.Fatal("moto's new account has no default subnet")
	}
	return m
}

func motoPort() string {
	dir := cmp.Or(os.Getenv("LAB_DIR"), filepath.Join(os.TempDir(), "reaper-lab"))
	running, _ := os.ReadFile(filepath.Join(dir, "ec2", "port"))
	return cmp.Or(strings.TrimSpace(string(running)), os.Getenv("LAB_EC2_PORT"), "15566")
}

func (m *motoLab) Cloud() string   { return "ec2" }
func (m *motoLab) Account() string { return m.account }

func (m *motoLab) Env() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL":          m.endpoint,
		"AWS_REGION":                motoRegion,
		"AWS_ACCESS_KEY_ID":         m.keys.text("AccessKeyId"),
		"AWS_SECRET_ACCESS_KEY":     m.keys.text("SecretAccessKey"),
		"AWS_SESSION_TOKEN":         m.keys.text("SessionToken"),
		"AWS_EC2_METADATA_DISABLED": "true",
	}
}

// Send is for a test that changes something as its owner would.
func (m *motoLab) Send(action string, params ...string) { m.send(action, params...) }

// send makes one query call, whose parameters are names and values in turn.
func (m *motoLab) send(action string, params ...string) motoNode {
	m.t.Helper()
	service, version := "ec2", "2016-11-15"
	if action == "AssumeRole" {
		service, version = "sts", "2011-06-15"
	} else if prefix, name, ok := strings.Cut(action, ":"); ok {
		action, service, version = name, motoAPIs[prefix][0], motoAPIs[prefix][1]
	}
	form := url.Values{"Action": {action}, "Version": {version}}
	for i := 0; i+1 < len(params); i += 2 {
		form.Set(params[i], params[i+1])
	}
	request, err := http.NewRequest(http.MethodPost, m.endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		m.t.Fatalf("moto %s: %v", action, err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// moto routes by the credential's scope, and checks no signature.
	request.Header.Set("Authorization",
		fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20200101/%s/%s/aws4_request", cmp.Or(m.keys.text("AccessKeyId"), "testing"), motoRegion, service))

	m.turn.Lock()
	defer m.turn.Unlock()
	reply, err := m.client.Do(request)
	if err != nil {
		m.t.Fatalf("moto does not answer; start it with cloud/cloudtest/lab/ec2 up: %v", err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	var root motoNode
	if err = cmp.Or(err, xml.Unmarshal(body, &root)); err != nil || reply.StatusCode != http.StatusOK {
		m.t.Fatalf("moto %s: HTTP %d, %v: %.500s", action, reply.StatusCode, err, body)
	}
	return root
}

// Resources leaves out the tags of a workload's kinds.
func (m *motoLab) Resources() (all []cloud.Resource) {
	m.t.Helper()
	// add takes the elements of an item that hold its id and, unless a tag does, its name.
	add := func(kind cloud.Kind, items []motoNode, id, name string) {
		for _, item := range items {
			r := cloud.Resource{Kind: kind, ID: item.text(id), Status: cmp.Or(item.text("instanceState>name"), item.text("status")), Tags: map[string]string{}}
			for _, tag := range item.all("tagSet>item") {
				r.Tags[tag.text("key")] = tag.text("value")
			}
			if r.Name = cmp.Or(r.Tags["Name"], item.text("publicIp")); name != "" {
				r.Name = item.text(name)
			}
			if r.Status != "terminated" {
				all = append(all, r)
			}
		}
	}
	add(cloud.Instance, m.send("DescribeInstances").all("reservationSet>item>instancesSet>item"), "instanceId", "")
	add(cloud.Volume, m.send("DescribeVolumes").all("volumeSet>item"), "volumeId", "")
	add(cloud.Port, m.send("DescribeNetworkInterfaces").all("networkInterfaceSet>item"), "networkInterfaceId", "")
	add(cloud.SecurityGroup, m.send("DescribeSecurityGroups").all("securityGroupInfo>item"), "groupId", "groupName")
	add(cloud.Address, m.send("DescribeAddresses").all("addressesSet>item"), "allocationId", "")
	// Without the filter come the snapshots of moto's built-in images.
	add(cloud.Snapshot, m.send("DescribeSnapshots", "Filter.1.Name", "owner-id", "Filter.1.Value.1", m.account).all("snapshotSet>item"), "snapshotId", "")

	members := func(action, set string, params ...string) []motoNode {
		_, name, _ := strings.Cut(action, ":")
		return m.send(action, params...).all(name + "Result>" + set + ">member")
	}
	add(cloud.LoadBalancer, members("elb:DescribeLoadBalancers", "LoadBalancerDescriptions"), "LoadBalancerName", "LoadBalancerName")
	add(cloud.LoadBalancer, members("elbv2:DescribeLoadBalancers", "LoadBalancers"), "LoadBalancerArn", "LoadBalancerName")
	add(cloud.TargetGroup, members("elbv2:DescribeTargetGroups", "TargetGroups"), "TargetGroupArn", "TargetGroupName")
	add(cloud.InstanceProfile, members("iam:ListInstanceProfiles", "InstanceProfiles"), "InstanceProfileName", "InstanceProfileName")
	add(cloud.Role, members("iam:ListRoles", "Roles"), "RoleName", "RoleName")
	add(cloud.Policy, members("iam:ListPolicies", "Policies", "Scope", "Local"), "Arn", "PolicyName")
	return all
}

func (m *motoLab) Remove(ref cloud.Ref) {
	m.t.Helper()
	switch ref.Kind {
	case cloud.Instance:
		m.send("ModifyInstanceAttribute", "InstanceId", ref.ID, "DisableApiTermination.Value", "false")
		m.send("TerminateInstances", "InstanceId.1", ref.ID)
	case cloud.Volume:
		for _, attached := range m.send("DescribeVolumes", "VolumeId.1", ref.ID).all("volumeSet>item>attachmentSet>item") {
			m.send("DetachVolume", "VolumeId", ref.ID, "InstanceId", attached.text("instanceId"), "Device", motoDevice(ref.ID))
		}
		m.send("DeleteVolume", "VolumeId", ref.ID)
	case cloud.Port:
		m.send("DeleteNetworkInterface", "NetworkInterfaceId", ref.ID)
	case cloud.SecurityGroup:
		m.send("DeleteSecurityGroup", "GroupId", ref.ID)
	case cloud.Address:
		m.send("ReleaseAddress", "AllocationId", ref.ID)
	case cloud.Snapshot:
		m.send("DeleteSnapshot", "SnapshotId", ref.ID)
	default:
		m.t.Fatalf("EC2 has no %s", ref.Kind)
	}
}
