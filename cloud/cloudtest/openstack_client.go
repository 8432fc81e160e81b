package cloudtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	labPatience = 2 * time.Minute
	labPoll     = 250 * time.Millisecond
)

var (
	errLabAbsent = errors.New("404 Not Found")
	// labHTTP uses no proxy, and keeps no connection to an API that may restart.
	labHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: labPatience}
)

// labUser is a token, and the root of each service by its type in the catalog.
// Its methods that return no error report it to the lab.
type labUser struct {
	lab       *Lab
	id, token string
	roots     map[string]string
}

// labItem is the union of the fields that the lab reads from any resource.
type labItem struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Status   string            `json:"status"`
	Task     string            `json:"OS-EXT-STS:task_state"`
	IP       string            `json:"floating_ip_address"`
	Owner    string            `json:"device_owner"`
	Metadata map[string]string `json:"metadata"`
	Tags     []string          `json:"tags"`
	// FixedIPs keeps only the first.
	FixedIPs [1]struct {
		Address string `json:"ip_address"`
	} `json:"fixed_ips"`
	Provisioning string `json:"provisioning_status"`
	VIPPort      string `json:"vip_port_id"`
}

// labJSON fills each %s of a JSON template with a quoted string.
func labJSON(template string, values ...string) string {
	for _, value := range values {
		quoted, _ := json.Marshal(value)
		template = strings.Replace(template, "%s", strings.ReplaceAll(string(quoted), "%", `\u0025`), 1)
	}
	return template
}

func (l *Lab) signIn(user, project string) *labUser {
	u := &labUser{lab: l, roots: map[string]string{"identity": l.vars["OS_AUTH_URL"]}}
	body := labJSON(`{"auth":{
		"identity":{"methods":["password"],"password":{"user":{"name":%s,"password":%s,"domain":{"id":"default"}}}},
		"scope":{"project":{"name":%s,"domain":{"id":"default"}}}}}`, user, l.vars["OS_PASSWORD"], project)
	reply, err := u.do(http.MethodPost, "identity", "auth/tokens", body)
	var token struct {
		User    labItem
		Catalog []struct {
			Type      string
			Endpoints []struct{ URL string }
		}
	}
	if err := cmp.Or(err, json.Unmarshal(reply.members["token"], &token)); err != nil {
		l.t.Fatalf("signing in to the OpenStack lab: %v", err)
	}
	u.id, u.token = token.User.ID, reply.header.Get("X-Subject-Token")
	for _, service := range token.Catalog {
		u.roots[service.Type] = service.Endpoints[0].URL
	}
	u.roots["network"] += "/v2.0"
	return u
}

type labReply struct {
	header  http.Header
	members map[string]json.RawMessage
}

func (u *labUser) do(method, service, path, body string) (labReply, error) {
	req, err := http.NewRequest(method, u.roots[service]+"/"+path, strings.NewReader(body))
	if err != nil {
		return labReply{}, err
	}
	req.Header.Set("X-Auth-Token", u.token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("OpenStack-API-Version", map[string]string{"compute": "compute 2.79", "volumev3": "volume 3.27"}[service])
	resp, err := labHTTP.Do(req)
	if err != nil {
		return labReply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	reply := labReply{header: resp.Header}
	switch {
	case resp.StatusCode == http.StatusNotFound:
		err = fmt.Errorf("%s %s: %w: %s", method, path, errLabAbsent, text)
	case resp.StatusCode >= http.StatusMultipleChoices:
		err = fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, text)
	case err == nil && len(text) > 0:
		err = json.Unmarshal(text, &reply.members)
	}
	return reply, err
}

func (u *labUser) change(method, service, path, body string) {
	_, err := u.do(method, service, path, body)
	u.lab.check("changing "+path, err)
}

// item sends a request whose reply has one resource, under key.
func (u *labUser) item(method, service, path, key, body string) (labItem, error) {
	var item labItem
	reply, err := u.do(method, service, path, body)
	if err == nil {
		err = json.Unmarshal(reply.members[key], &item)
	}
	return item, err
}

// create posts fields under key, and returns the new resource's id.
func (u *labUser) create(service, path, key, fields string) string {
	item, err := u.item(http.MethodPost, service, path, key, `{"`+key+`":`+fields+`}`)
	u.lab.check("adding to "+path, err)
	return item.ID
}

// first is list for something that must exist.
func (u *labUser) first(service, path, key string) labItem {
	found, err := u.list(service, path, key)
	if len(found) == 0 {
		u.lab.check("listing "+path, cmp.Or(err, errLabAbsent))
		return labItem{}
	}
	return found[0]
}

// list follows every page. Its path ends in "?" or a query.
func (u *labUser) list(service, path, key string) ([]labItem, error) {
	var all []labItem
	for marker := ""; ; {
		reply, err := u.do(http.MethodGet, service, path+marker, "")
		if err != nil {
			return nil, err
		}
		var page []labItem
		if err := json.Unmarshal(reply.members[key], &page); err != nil {
			return nil, err
		}
		all = append(all, page...)
		if len(page) == 0 || !strings.Contains(string(reply.members[key+"_links"]), `"next"`) {
			return all, nil
		}
		marker = "&marker=" + url.QueryEscape(page[len(page)-1].ID)
	}
}

// labWait repeats try until it succeeds, and else returns its last error.
func labWait(try func() error) error {
	for deadline := time.Now().Add(labPatience); ; time.Sleep(labPoll) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
