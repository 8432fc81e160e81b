package xml_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/schemas"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/aws/smithy-go/transport/http/protocol/ec2query"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/ec2/internal/xml"
	"github.com/juju-reaper/reaper/cloud/sim"
)

var listings = map[string]struct {
	schema *smithy.Schema
	output reflect.Type
}{
	"DescribeAddresses":         {schemas.DescribeAddresses, reflect.TypeFor[sdk.DescribeAddressesOutput]()},
	"DescribeInstances":         {schemas.DescribeInstances, reflect.TypeFor[sdk.DescribeInstancesOutput]()},
	"DescribeNetworkInterfaces": {schemas.DescribeNetworkInterfaces, reflect.TypeFor[sdk.DescribeNetworkInterfacesOutput]()},
	"DescribeSecurityGroups":    {schemas.DescribeSecurityGroups, reflect.TypeFor[sdk.DescribeSecurityGroupsOutput]()},
	"DescribeSnapshots":         {schemas.DescribeSnapshots, reflect.TypeFor[sdk.DescribeSnapshotsOutput]()},
	"DescribeVolumes":           {schemas.DescribeVolumes, reflect.TypeFor[sdk.DescribeVolumesOutput]()},
}

var theirs = ec2query.New(schemas.AmazonEC2)

func newOutput(action string) smithy.Deserializable {
	return reflect.New(listings[action].output).Interface().(smithy.Deserializable)
}

func decode(t testing.TB, protocol smithyhttp.ClientProtocol, action string, body []byte) (smithy.Deserializable, error) {
	reply := &http.Response{StatusCode: http.StatusOK, Body: xml.Body{ReadCloser: io.NopCloser(bytes.NewReader(body)), Bytes: body}}
	out, operation := newOutput(action), smithy.NewOperationSchema(listings[action].schema, nil, nil)
	return out, protocol.DeserializeResponse(t.Context(), operation, sdk.TypeRegistry, &smithyhttp.Response{Response: reply}, out)
}

// decodesAsTheSDKDoes compares every field, and tells whether the quick way was taken.
func decodesAsTheSDKDoes(t *testing.T, action string, body []byte) (quick bool) {
	t.Helper()
	want, wantErr := decode(t, theirs, action, body)
	got, err := decode(t, xml.Protocol{ClientProtocol: theirs}, action, body)
	if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
		t.Errorf("%s is read otherwise than by the SDK (error %v, want %v):\n%.3000s", action, err, wantErr, body)
	}
	return xml.DecodePlain(body, action, newOutput(action))
}

func volumesReply(item string) string {
	return `<?xml version="1.0"?>` + "\n" + `<DescribeVolumesResponse xmlns="urn:ec2"><volumeSet><item><volumeId>vol-1</volumeId></item><item>` +
		item + "</item></volumeSet><nextToken>next</nextToken></DescribeVolumesResponse>\n"
}

func tagged(value string) string {
	return "<tagSet><item><key>k</key><value>" + value + "</value></item></tagSet>"
}

// oddItems tells which of them are plain.
var oddItems = map[string]bool{
	tagged(""): true, tagged(" a\n\tb "): true, tagged("&lt;&amp;&#x41;&quot;"): true, tagged("naïve > ☃"): true, tagged("a\r\nb\r"): true,
	"<tagSet/><operator /><status/>":                     true,
	"<tagSet><item><key>k</key><value/></item></tagSet>": true,
	"\r\n  <SIZE>8</SIZE>\r\n  <size>9</size>":           true,
	"<new><volumeId>vol-2</volumeId><x/>&amp;</new>":     true,
	"<createTime>2026-01-02T03:04:05.678Z</createTime>":  true,

	tagged("<![CDATA[<a>]]>"): false, tagged("a<!-- b -->c"): false, tagged("a<b/>"): false,
	tagged("&bad;"): false, tagged("\x00"): false, tagged("\xff"): false, tagged("]]>"): false,
	`<status a=">">in-use</status>`: false, "<n:size>8</n:size>": false, "<size>8</size >": false,
	"<size>eight</size>": false, "<size/>": false, "<size>4294967296</size>": false, "<encrypted>perhaps</encrypted>": false,
	"<size>8</iops>": false, "<new>": false, "<new>&bad;</new>": false, "<>": false, "<1/>": false, "</item></volumeSet>": false,
}

func TestOddRepliesAreReadAsTheSDKReadsThem(t *testing.T) {
	for item, plain := range oddItems {
		if quick := decodesAsTheSDKDoes(t, "DescribeVolumes", []byte(volumesReply(item))); quick != plain {
			t.Errorf("%q: the quick way is taken: %t, want %t", item, quick, plain)
		}
	}
	whole := []byte(strings.TrimSpace(volumesReply(tagged("v"))))
	for length := range len(whole) {
		if decodesAsTheSDKDoes(t, "DescribeVolumes", whole[:length]) {
			t.Errorf("a reply that is cut short is taken for whole: %s", whole[:length])
		}
	}
}

func FuzzDecode(f *testing.F) {
	for item := range oddItems {
		f.Add(volumesReply(item))
	}
	f.Fuzz(func(t *testing.T, body string) { decodesAsTheSDKDoes(t, "DescribeVolumes", []byte(body)) })
}

// The SDK's module has a reply for each action, with every field that it knows.
func TestEveryFieldIsReadTheQuickWay(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/aws/aws-sdk-go-v2/service/ec2").Output()
	if err != nil {
		t.Fatal(err)
	}
	for action := range listings {
		sample, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "response_snapshot", action+".response.snap"))
		if _, body, _ := bytes.Cut(sample, []byte("\n\n")); err != nil || !decodesAsTheSDKDoes(t, action, body) {
			t.Errorf("%s is not read the quick way: %v", action, err)
		}
	}
}

func TestListingsAreReadAsTheSDKReadsThem(t *testing.T) {
	compareListings(t, cloudtest.SimStage(t, sim.New(sim.Options{Cloud: "ec2", PageSize: 2})))
}

func TestLabListingsAreReadAsTheSDKReadsThem(t *testing.T) { compareListings(t, cloudtest.MotoLab(t)) }

func compareListings(t *testing.T, stage cloudtest.Stage) {
	cloudtest.Isolate(t, stage.Env())
	add := func(kind cloud.Kind, links ...cloud.Link) cloud.Ref {
		return cloud.Ref{Kind: kind, ID: stage.Add(cloud.Resource{Kind: kind, Links: links, Tags: map[string]string{"empty": "", "odd": "naïve ☃"}})}
	}
	for range 3 {
		group := add(cloud.SecurityGroup, cloud.Link{Type: cloud.RuleNames, To: add(cloud.SecurityGroup)})
		instance := add(cloud.Instance, cloud.Link{Type: cloud.MemberOf, To: group})
		attached := cloud.Link{Type: cloud.AttachedTo, To: instance}
		add(cloud.Address, cloud.Link{Type: cloud.AssociatedWith, To: add(cloud.Port, attached)})
		add(cloud.Snapshot, cloud.Link{Type: cloud.CopyOf, To: add(cloud.Volume, attached)})
	}
	tap := tapInventory(t)
	for action := range listings {
		if !bytes.Contains(bytes.Join(tap.replies[action], nil), []byte("<item>")) {
			t.Errorf("%s listed nothing", action)
		}
		for _, body := range tap.replies[action] {
			if !decodesAsTheSDKDoes(t, action, body) {
				t.Errorf("%s is not read the quick way:\n%.3000s", action, body)
			}
		}
	}
}

// BenchmarkListing reads the simulator's reply for 1,000 instances.
func BenchmarkListing(b *testing.B) {
	const action = "DescribeInstances"
	stage := cloudtest.SimStage(b, sim.New(sim.Options{Cloud: "ec2"}))
	cloudtest.Isolate(b, stage.Env())
	for range 1000 {
		stage.Add(cloud.Resource{Kind: cloud.Instance, Name: "web", Tags: map[string]string{"team": "db"}})
	}
	body := tapInventory(b).replies[action][0]
	for name, protocol := range map[string]smithyhttp.ClientProtocol{"sdk": theirs, "plain": xml.Protocol{ClientProtocol: theirs}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if _, err := decode(b, protocol, action, body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// wiretap keeps the body of each reply, by action.
type wiretap struct {
	mu      sync.Mutex
	replies map[string][][]byte
}

func (w *wiretap) RoundTrip(request *http.Request) (*http.Response, error) {
	sent, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(sent))
	form, _ := url.ParseQuery(string(sent))
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", form.Get("Action"), err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	reply.Body = io.NopCloser(bytes.NewReader(body))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.replies[form.Get("Action")] = append(w.replies[form.Get("Action")], body)
	return reply, err
}

func tapInventory(t testing.TB) *wiretap {
	tap := &wiretap{replies: map[string][][]byte{}}
	providers, err := ec2.Connect(t.Context(), ec2.Options{Transport: tap})
	if err != nil {
		t.Fatal(err)
	}
	if unread := providers[0].Inventory(t.Context()).Unread; len(unread) > 0 {
		t.Fatal(unread)
	}
	return tap
}
