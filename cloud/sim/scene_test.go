package sim

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/juju-reaper/reaper/cloud"
)

// scene is a cloud, and a client that sends it bare requests: an adapter's own
// guards would hide what the cloud refuses.
type scene struct {
	*Cloud
	t      testing.TB
	client *http.Client
	base   string
	region string
	token  string
}

func newScene(t testing.TB, opts Options) *scene {
	c := New(opts)
	return &scene{c, t, &http.Client{Transport: c.Transport()}, "http://127.0.0.1:1", c.opts.Regions[0], c.opts.Token}
}

func link(how cloud.LinkType, ref cloud.Ref) cloud.Link { return cloud.Link{Type: how, To: ref} }

func (s *scene) put(r cloud.Resource) cloud.Ref { return cloud.Ref{Kind: r.Kind, ID: s.Add(r)} }

func (s *scene) create(kind cloud.Kind, links ...cloud.Link) cloud.Ref {
	return s.put(cloud.Resource{Kind: kind, Links: links})
}

// wantStatus takes "gone" for a resource that does not exist.
func (s *scene) wantStatus(ref cloud.Ref, want string) {
	s.t.Helper()
	r, ok := s.Get(ref)
	if !ok {
		r.Status = "gone"
	}
	if r.Status != want {
		s.t.Errorf("%s is %q, want %q", ref, r.Status, want)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type response struct {
	status int
	header http.Header
	body   string
}

func (s *scene) send(req *http.Request) (response, error) {
	resp, err := s.client.Do(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(body)}, err
}

func (s *scene) request(method, address, body string) *http.Request {
	req, err := http.NewRequestWithContext(s.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	return req
}

// osRequest takes a full URL, or a path that starts with a collection.
func (s *scene) osRequest(method, path, body string) *http.Request {
	root, version := "/network/v2.0/", ""
	switch collection, _, _ := strings.Cut(strings.ReplaceAll(path, "?", "/"), "/"); collection {
	case "servers":
		root, version = "/compute/v2.1/", "compute 2.73"
	case "volumes", "snapshots", "attachments":
		root, version = "/volume/v3/"+s.Account()+"/", "volume 3.27"
	}
	if !strings.HasPrefix(path, "http") {
		path = s.base + "/" + s.region + root + path
	}
	req := s.request(method, path, body)
	req.Header.Set("X-Auth-Token", s.token)
	req.Header.Set("OpenStack-API-Version", version)
	return req
}

// os sends a line such as `POST servers/ID/action {"unlock":null}`.
func (s *scene) os(line string, want int) response {
	s.t.Helper()
	words := append(strings.SplitN(line, " ", 3), "")
	got, err := s.send(s.osRequest(words[0], words[1], words[2]))
	if err != nil || got.status != want {
		s.t.Fatalf("%s = %d %s, %v; want %d", line, got.status, got.body, err, want)
	}
	return got
}

// list returns the ids on a page, and the next link.
func (s *scene) list(path string) (ids []string, next string) {
	s.t.Helper()
	var body map[string][]struct{ ID, Href string }
	if err := json.Unmarshal([]byte(s.os("GET "+path, http.StatusOK).body), &body); err != nil {
		s.t.Fatal(err)
	}
	for key, members := range body {
		for _, member := range members {
			if strings.HasSuffix(key, "_links") {
				next = member.Href
			} else {
				ids = append(ids, member.ID)
			}
		}
	}
	return ids, next
}

func (s *scene) wantListed(path string, want ...cloud.Ref) {
	s.t.Helper()
	got, _ := s.list(path)
	same(s.t, path, got, idsOf(want...))
}

func idsOf(refs ...cloud.Ref) (ids []string) {
	for _, ref := range refs {
		ids = append(ids, ref.ID)
	}
	return ids
}

func (s *scene) ec2Request(form, secret string) *http.Request {
	body := "Action=" + form
	req := s.request(http.MethodPost, s.base+"/", body)
	signed := signature{scope: "20000101/" + s.region + "/ec2/aws4_request", headers: "host"}
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+accessKey+"/"+signed.scope+
		", SignedHeaders=host, Signature="+signed.expected(secret, req, []byte(body)))
	return req
}

// ec2 sends a form that starts with the action, and wants an error code or "".
func (s *scene) ec2(form, want string) response {
	s.t.Helper()
	got, err := s.send(s.ec2Request(form, s.opts.Password))
	if code := strings.Join(got.texts("Code"), ""); err != nil || code != want || (want == "") != (got.status == http.StatusOK) {
		s.t.Fatalf("%.200s = %d %s, %v; want %q", form, got.status, got.body, err, want)
	}
	return got
}

// texts returns the text of each XML element of that name.
func (r response) texts(name string) (found []string) {
	for _, match := range regexp.MustCompile("<"+name+">([^<]*)</").FindAllStringSubmatch(r.body, -1) {
		found = append(found, match[1])
	}
	return found
}

// numbered is a list parameter, to be added to a form.
func numbered(name string, values ...string) string {
	form := url.Values{}
	for i, value := range values {
		form.Set(name+"."+strconv.Itoa(i+1), value)
	}
	return "&" + form.Encode()
}
