package ec2_test

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/sim"
)

// closedPort is where a request that escaped the in-memory transport would go.
const closedPort = "http://127.0.0.1:1"

// world is a simulated EC2 on virtual time, some of whose replies can be replaced.
type world struct {
	*sim.Cloud
	t *testing.T
	// replace returns the reply to a request, or nil to let the simulator answer.
	replace func(request *http.Request, form url.Values) *http.Response
}

func inWorld(t *testing.T, opts sim.Options, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		opts.Cloud = "ec2"
		w := &world{Cloud: sim.New(opts), t: t}
		cloudtest.Isolate(t, w.Env(closedPort))
		test(w)
	})
}

func (w *world) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	if w.replace != nil {
		form, _ := url.ParseQuery(string(body))
		if reply := w.replace(request, form); reply != nil {
			return reply, nil
		}
	}
	return w.Transport().RoundTrip(request)
}

func (w *world) connect() cloud.Provider {
	w.t.Helper()
	return connectTo(w.t, ec2.Options{Transport: w})
}

func reply(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

// answer gives every request for the action the same reply.
func (w *world) answer(action string, status int, body string) {
	w.replace = func(_ *http.Request, form url.Values) *http.Response {
		if form.Get("Action") != action {
			return nil
		}
		return reply(status, body)
	}
}

func errorXML(code, message string) string {
	return "<Response><Errors><Error><Code>" + code + "</Code><Message>" + message + "</Message></Error></Errors></Response>"
}

// fail gives the next so many requests for the action a fault.
func (w *world) fail(action string, fault sim.Fault, times int32) {
	var seen atomic.Int32
	w.Intercept(func(call sim.Call) sim.Fault {
		if call.Action == action && seen.Add(1) <= times {
			return fault
		}
		return sim.NoFault
	})
}

const always = 1 << 30

func (w *world) add(r cloud.Resource) cloud.Resource {
	r.ID = w.Add(r)
	return r
}

func (w *world) addMany(kind cloud.Kind, n int) []cloud.Resource {
	var added []cloud.Resource
	for range n {
		added = append(added, w.add(cloud.Resource{Kind: kind}))
	}
	return added
}

func (w *world) exists(r cloud.Resource) bool {
	_, ok := w.Get(r.Ref())
	return ok
}

func (w *world) callsOf(action string) []sim.Call {
	return slices.DeleteFunc(w.Calls(), func(call sim.Call) bool { return call.Action != action })
}

func (w *world) observe(p cloud.Provider, r cloud.Resource) cloud.Resource {
	w.t.Helper()
	present, err := p.Observe(w.t.Context(), r.Kind, []string{r.ID})
	if err != nil || len(present) != 1 {
		w.t.Fatalf("Observe of %s = %v, %v", r.Ref(), present, err)
	}
	return present[r.ID]
}

func (w *world) delete(p cloud.Provider, resources ...cloud.Resource) []error {
	return p.Delete(w.t.Context(), deletions(resources))
}

func deletions(resources []cloud.Resource) []cloud.Deletion {
	var batch []cloud.Deletion
	for _, r := range resources {
		batch = append(batch, cloud.Deletion{Resource: r})
	}
	return batch
}

// expect checks an error's class, and that its text has each of the words.
func (w *world) expect(err error, class cloud.Class, words ...string) {
	w.t.Helper()
	if err == nil || cloud.ClassOf(err) != class {
		w.t.Fatalf("got class %d, want %d: %v", cloud.ClassOf(err), class, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			w.t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

func links(how cloud.LinkType, to ...cloud.Resource) []cloud.Link {
	var all []cloud.Link
	for _, r := range to {
		all = append(all, cloud.Link{Type: how, To: r.Ref()})
	}
	return all
}

func idsOf(resources []cloud.Resource) []string {
	var ids []string
	for _, r := range resources {
		ids = append(ids, r.ID)
	}
	return ids
}

func ofKind(inventory cloud.Inventory, kind cloud.Kind) []cloud.Resource {
	return slices.DeleteFunc(slices.Clone(inventory.Resources), func(r cloud.Resource) bool { return r.Kind != kind })
}
