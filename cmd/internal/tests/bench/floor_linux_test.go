package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

const (
	floorWorkers  = 4
	floorPoll     = 500 * time.Millisecond
	floorPatience = 5 * time.Minute
)

// floor is the least that a teardown can do. It knows every id beforehand,
// shares no code with reaper, and polls with one listing for a whole kind.
type floor struct {
	t        testing.TB
	machines []machine
	header   http.Header
}

type floorReply struct {
	ok     bool
	header http.Header
	body   string
}

func (f floor) send(method, target, body string) floorReply {
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	if err != nil {
		f.t.Error(err)
		return floorReply{}
	}
	request.Header = f.header.Clone()
	reply, err := (&http.Client{Timeout: floorPatience}).Do(request)
	if err != nil {
		f.t.Error(err)
		return floorReply{}
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	return floorReply{err == nil && reply.StatusCode < http.StatusMultipleChoices, reply.Header, string(text)}
}

func (f floor) until(done func() bool) {
	for deadline := time.Now().Add(floorPatience); !done() && !f.t.Failed(); time.Sleep(floorPoll) {
		if time.Now().After(deadline) {
			f.t.Error("the floor has run out of patience")
		}
	}
}

// each makes one call for every machine, and repeats any that is refused.
func (f floor) each(call func(machine) floorReply) {
	inParallel(floorWorkers, len(f.machines), func(i int) {
		f.until(func() bool { return call(f.machines[i]).ok })
	})
}

// remove deletes one resource of every machine, and lists until none is shown.
func (f floor) remove(idOf func(machine) string, remove func(id string) floorReply, list func() floorReply) {
	f.each(func(m machine) floorReply { return remove(idOf(m)) })
	f.until(func() bool {
		listing := list()
		return listing.ok && !slices.ContainsFunc(f.machines, func(m machine) bool { return strings.Contains(listing.body, idOf(m)) })
	})
}

func instanceOf(m machine) string { return m.instance }
func volumeOf(m machine) string   { return m.volume }
func groupOf(m machine) string    { return m.group }

func together(jobs ...func()) {
	var all sync.WaitGroup
	for _, job := range jobs {
		all.Go(job)
	}
	all.Wait()
}

func openStackFloor(t testing.TB, a arena) {
	f := floor{t, a.model.machines, http.Header{"Content-Type": {"application/json"}}}
	signIn := f.send(http.MethodPost, os.Getenv("OS_AUTH_URL")+"/auth/tokens", fmt.Sprintf(`{"auth":{"scope":{"project":{"id":%q}},
		"identity":{"methods":["password"],"password":{"user":{"name":%q,"password":%q,"domain":{"id":"default"}}}}}}`,
		os.Getenv("OS_PROJECT_ID"), os.Getenv("OS_USERNAME"), os.Getenv("OS_PASSWORD")))
	var reply struct {
		Token struct {
			Catalog []struct {
				Type      string
				Endpoints []struct{ URL string }
			}
		}
	}
	if err := json.Unmarshal([]byte(signIn.body), &reply); err != nil || !signIn.ok {
		t.Fatalf("the floor cannot sign in: %v: %s", err, signIn.body)
	}
	f.header.Set("X-Auth-Token", signIn.header.Get("X-Subject-Token"))
	roots := map[string]string{}
	for _, service := range reply.Token.Catalog {
		roots[service.Type] = service.Endpoints[0].URL
	}
	remove := func(collection string, idOf func(machine) string) {
		f.remove(idOf, func(id string) floorReply { return f.send(http.MethodDelete, collection+"/"+id, "") },
			func() floorReply { return f.send(http.MethodGet, collection, "") })
	}
	remove(roots["compute"]+"/servers", instanceOf)
	together(func() { remove(roots["volumev3"]+"/volumes", volumeOf) },
		func() { remove(roots["network"]+"/v2.0/security-groups", groupOf) })
}

// ec2Floor reads what reaper's protections rest on: the tags of the three
// kinds, and each instance's termination protection.
func ec2Floor(buckets map[string]bucket) func(testing.TB, arena) {
	return func(t testing.TB, a arena) {
		f := floor{t, a.model.machines, http.Header{
			"Content-Type": {"application/x-www-form-urlencoded"},
			// moto routes by the credential's scope, and checks no signature.
			"Authorization": {"AWS4-HMAC-SHA256 Credential=" + os.Getenv("AWS_ACCESS_KEY_ID") + "/20200101/us-east-1/ec2/aws4_request"},
		}}
		limiters := map[string]*rate.Limiter{}
		for action, b := range buckets {
			limiters[action] = rate.NewLimiter(rate.Limit(b.perSecond), b.burst)
		}
		call := func(action string, form url.Values) floorReply {
			if limiter := limiters[action]; limiter != nil {
				time.Sleep(limiter.Reserve().Delay())
			}
			return f.send(http.MethodPost, os.Getenv("AWS_ENDPOINT_URL"), "Version=2016-11-15&Action="+action+"&"+form.Encode())
		}
		list := func(action string) func() { return func() { f.until(func() bool { return call(action, nil).ok }) } }
		remove := func(kind, parameter string, idOf func(machine) string) {
			f.remove(idOf, func(id string) floorReply { return call("Delete"+kind, url.Values{parameter: {id}}) },
				func() floorReply { return call("Describe"+kind+"s", nil) })
		}

		together(list("DescribeInstances"), list("DescribeVolumes"), list("DescribeSecurityGroups"))
		f.each(func(m machine) floorReply {
			return call("DescribeInstanceAttribute", url.Values{"InstanceId": {m.instance}, "Attribute": {"disableApiTermination"}})
		})
		instances := url.Values{}
		for i, m := range f.machines {
			instances.Set(fmt.Sprint("InstanceId.", i+1), m.instance)
		}
		f.until(func() bool { return call("TerminateInstances", instances).ok })
		f.until(func() bool {
			return strings.Count(call("DescribeInstances", instances).body, "<name>terminated</name>") == len(f.machines)
		})
		together(func() { remove("Volume", "VolumeId", volumeOf) }, func() { remove("SecurityGroup", "GroupId", groupOf) })
	}
}
