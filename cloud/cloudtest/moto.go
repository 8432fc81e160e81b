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
)

const motoRegion = "us-east-1"

// motoLab is one account on the moto server that lab/ec2 runs.
type motoLab struct {
	t        testing.TB
	client   *http.Client
	endpoint string
	account  string
	keys     motoKeys
	subnet   motoSubnet
	// turn lets one request in at a time: moto's state has no locks.
	turn sync.Mutex
}

type motoKeys struct {
	ID     string `xml:"AssumeRoleResult>Credentials>AccessKeyId"`
	Secret string `xml:"AssumeRoleResult>Credentials>SecretAccessKey"`
	Token  string `xml:"AssumeRoleResult>Credentials>SessionToken"`
}

type motoSubnet struct {
	ID   string `xml:"subnetId"`
	VPC  string `xml:"vpcId"`
	Zone string `xml:"availabilityZone"`
}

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
		keys:     motoKeys{ID: "testing"},
	}
	t.Cleanup(m.client.CloseIdleConnections)
	// moto makes an account for whichever number a role's ARN holds.
	m.keys = motoRead[motoKeys](m, "AssumeRole", "RoleArn", "arn:aws:iam::"+m.account+":role/test", "RoleSessionName", "test")
	subnets := motoRead[struct {
		Items []motoSubnet `xml:"subnetSet>item"`
	}](m, "DescribeSubnets").Items
	if len(subnets) == 0 {
		t.Fatal("moto's new account has no default subnet")
	}
	m.subnet = subnets[0]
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
		"AWS_ACCESS_KEY_ID":         m.keys.ID,
		"AWS_SECRET_ACCESS_KEY":     m.keys.Secret,
		"AWS_SESSION_TOKEN":         m.keys.Token,
		"AWS_EC2_METADATA_DISABLED": "true",
	}
}

// Send is for a test that changes something as its owner would.
func (m *motoLab) Send(action string, params ...string) { m.send(action, params...) }

// send makes one query call, whose parameters are names and values in turn.
func (m *motoLab) send(action string, params ...string) []byte {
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
		fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20200101/%s/%s/aws4_request", m.keys.ID, motoRegion, service))

	m.turn.Lock()
	defer m.turn.Unlock()
	reply, err := m.client.Do(request)
	if err != nil {
		m.t.Fatalf("moto does not answer; start it with cloud/cloudtest/lab/ec2 up: %v", err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		m.t.Fatalf("moto %s: HTTP %d, %v: %.500s", action, reply.StatusCode, err, body)
	}
	return body
}

func motoRead[Reply any](m *motoLab, action string, params ...string) Reply {
	m.t.Helper()
	var reply Reply
	if err := xml.Unmarshal(m.send(action, params...), &reply); err != nil {
		m.t.Fatalf("moto %s: %v", action, err)
	}
	return reply
}
