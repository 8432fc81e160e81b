package openstack

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/juju-reaper/reaper/cloud"
)

const maxMessageRunes = 400

// noRoute is the code of a service's own word that it has no such API.
const noRoute = "HTTPNotFound"

// statusOf returns the HTTP status behind an error, or zero.
func statusOf(err error) int {
	if e, ok := errors.AsType[*cloud.Error](err); ok {
		return e.Status
	}
	return 0
}

func withClass(class cloud.Class, err error) error {
	return &cloud.Error{Class: class, Message: err.Error()}
}

// failure classifies what went wrong with a request. It keeps nothing of err
// but cleaned text, since gophercloud's errors hold whole replies.
func (s *service) failure(req request, err error) error {
	if renewal, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		return renewalFailure(renewal.ErrReauth)
	}
	if repeated, ok := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok {
		err = repeated.ErrOriginal
	}
	if errors.Is(err, cloud.ErrExpired) {
		return cloud.ErrExpired
	}
	what := fmt.Sprintf("%s: %s /%s", s.name, req.method, req.path)
	if reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		return s.refusal(what, reply)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	class, cure := cloud.Transient, ""
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		class, cure = cloud.Failed, "; name the cloud's CA file in OS_CACERT, or as cacert in clouds.yaml"
	} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		cure = "; check the address, and that this machine can reach it"
	}
	return &cloud.Error{Class: class, Message: what + ": " + s.secrets.clean(err.Error()) + cure}
}

// renewalFailure keeps Keystone's 404 or 403 from being read as the answer to
// the request that needed a new token.
func renewalFailure(err error) error {
	wrapped := fmt.Errorf("cannot renew the token: %w", err)
	if cloud.ClassOf(err) == cloud.Transient {
		return withClass(cloud.Transient, wrapped)
	}
	return withClass(cloud.Unauthenticated, wrapped)
}

func (s *service) refusal(what string, reply gophercloud.ErrUnexpectedResponseCode) error {
	status := reply.Actual
	kind, text := faultOf(reply.Body)
	class := cloud.Failed
	switch {
	case status == http.StatusUnauthorized:
		class = cloud.Unauthenticated
	case status == http.StatusForbidden:
		class = cloud.Forbidden
	case status == http.StatusConflict:
		class = cloud.InUse
	case status == http.StatusNotFound && kind != "":
		if kind == noRoute || text == "The resource could not be found." {
			kind = noRoute
		} else if strings.HasSuffix(kind, "NotFound") {
			class = cloud.NotFound
		}
	case status == http.StatusNotFound, status < http.StatusMultipleChoices:
		class, text = cloud.Transient, "the reply is not the service's own; check the address and any proxy"
	case status < http.StatusBadRequest:
		text = "a redirect to another host or method is never followed; check the address and any proxy"
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout,
		status == http.StatusRequestEntityTooLarge && retryAfter(reply.ResponseHeader) > 0:
		class = cloud.Transient
	}
	message := fmt.Sprintf("%s: %d %s", what, status, cmp.Or(s.secrets.clean(text), http.StatusText(status)))
	throttled := status == http.StatusTooManyRequests || status == http.StatusRequestEntityTooLarge
	return &cloud.Error{Class: class, Message: message, Throttled: throttled, RetryAfter: retryAfter(reply.ResponseHeader), Code: kind, Status: status}
}

// faultOf reads Octavia's errors, and the format that the other services share: one
// key, over an object with a message. Its kind is empty for any other body.
func faultOf(body []byte) (kind, text string) {
	var octavia struct {
		Code string `json:"faultcode"`
		Text string `json:"faultstring"`
	}
	if json.Unmarshal(body, &octavia) == nil && octavia.Code != "" {
		if strings.HasPrefix(octavia.Text, "Load Balancer ") && strings.HasSuffix(octavia.Text, " not found.") {
			return "LoadBalancerNotFound", octavia.Text
		}
		return octavia.Code, octavia.Text
	}
	var faults map[string]struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	if json.Unmarshal(body, &faults) != nil || len(faults) != 1 {
		return "", ""
	}
	for key, fault := range faults {
		kind, text = key, fault.Message
		if key == "NeutronError" {
			kind = fault.Type
		}
	}
	return kind, text
}

// retryAfter reads seconds or a date. cloud.Retry caps the pause.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if until, err := http.ParseTime(value); err == nil {
		return until.Sub(cmp.Or(dateOf(header), time.Now()))
	}
	return 0
}

// secrets are the strings that no message may hold, even if the cloud echoes one.
type secrets struct {
	mu     sync.Mutex
	values []string
}

func (s *secrets) add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value != "" {
			escaped, _ := json.Marshal(value) // as an echoed request would have it
			s.values = append(s.values, value, string(escaped[1:len(escaped)-1]))
		}
	}
}

// clean makes text from the wire into one short line without secrets.
func (s *secrets) clean(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, "***")
	}
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(runes) > maxMessageRunes {
		return string(runes[:maxMessageRunes]) + "..."
	}
	return string(runes)
}
