package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

var kindOfType = map[string]cloud.Kind{
	"namespaces": cloud.Namespace, "persistentvolumes": cloud.Volume, "statefulsets": cloud.StatefulSet,
	"mutatingwebhookconfigurations": cloud.MutatingWebhook, "validatingwebhookconfigurations": cloud.ValidatingWebhook,
	"clusterroles": cloud.ClusterRole, "clusterrolebindings": cloud.ClusterRoleBinding, "storageclasses": cloud.StorageClass,
	"customresourcedefinitions": cloud.Definition, "secrets": cloud.Secret, "serviceaccounts": cloud.ServiceAccount,
	"roles": cloud.NamespaceRole, "rolebindings": cloud.RoleBinding,
}

// Ref returns what reaper calls the object. Its Kind is empty for a type that reaper does not list.
func (k Key) Ref() cloud.Ref {
	return cloud.Ref{Kind: kindOfType[k.Type], ID: strings.TrimPrefix(k.Namespace+"/"+k.Name, "/")}
}

// kubeRequest is one request to the API.
type kubeRequest struct {
	*http.Request
	body  []byte
	key   Key
	group string
}

func (k *Cluster) parse(req *http.Request, body []byte) (Call, func(Fault) reply) {
	r := kubeRequest{Request: req, body: body}
	words := strings.Split(strings.Trim(req.URL.Path, "/"), "/")
	if words[0] == "apis" && len(words) > 1 {
		r.group = words[1]
		words = words[1:]
	}
	words = words[min(2, len(words)):]
	if len(words) > 2 && words[0] == "namespaces" {
		r.key.Namespace = words[1]
		words = words[2:]
	}
	words = append(words, "", "")
	r.key.Type = words[0]
	r.key.Name = words[1]

	call := Call{Action: req.Method + " " + cmp.Or(r.key.Type, req.URL.Path), Kind: kindOfType[r.key.Type], Query: req.URL.RawQuery,
		HasToken: req.Header.Get("Authorization") != "", Changing: req.Method == http.MethodDelete || req.Method == http.MethodPatch,
		Listing: req.Method == http.MethodGet && r.key.Type != "" && r.key.Name == ""}
	if r.key.Name != "" {
		call.IDs = []string{r.key.Ref().ID}
	}
	return call, func(fault Fault) reply {
		k.catchUp()
		return k.answer(r, fault)
	}
}

func kubeReply[T any](status int, body T) reply {
	data, _ := json.Marshal(body) // these types always can be
	return newReply(status, "application/json", data)
}

func (r kubeRequest) refusal(status int, reason, message string) reply {
	type details struct {
		Name string `json:"name"`
	}
	out := kubeReply(status, struct {
		Kind    string  `json:"kind"`
		Reason  string  `json:"reason"`
		Message string  `json:"message"`
		Details details `json:"details"`
	}{"Status", reason, message, details{r.key.Name}})
	out.code = reason
	return out
}

func (k *Cluster) answer(r kubeRequest, fault Fault) reply {
	// A client sends its token only over TLS.
	token := r.Header.Get("Authorization")
	if fault == ExpireToken || (token != "" && token != "Bearer "+k.cloud.opts.Token) {
		return r.refusal(http.StatusUnauthorized, "Unauthorized", "Unauthorized")
	}
	switch fault {
	case Forbidden:
		if r.key.Type == "selfsubjectaccessreviews" {
			return newReply(http.StatusCreated, "application/json", []byte(`{"status": {"allowed": false}}`))
		}
		return r.refusal(http.StatusForbidden, "Forbidden", r.key.Type+` is forbidden: User "sim" cannot do that`)
	case Throttle:
		out := r.refusal(http.StatusTooManyRequests, "TooManyRequests", "Too many requests, please try again later.")
		out.header.Set("Retry-After", strconv.Itoa(int(k.cloud.opts.RetryAfter/time.Second)))
		return out
	case ServerError, Unavailable:
		return r.refusal(http.StatusInternalServerError, "InternalError", "etcdserver: request timed out")
	}
	switch {
	case r.key.Type == "":
		return newReply(http.StatusOK, "application/json", []byte(`{"gitVersion": "v1.34.3", "preferredVersion": {"version": "v1"}}`))
	case r.key.Type == "selfsubjectaccessreviews":
		return newReply(http.StatusCreated, "application/json", []byte(`{"status": {"allowed": true}}`))
	case r.Method == http.MethodPost:
		return k.create(r)
	case r.key.Name == "":
		return k.list(r, fault)
	}
	o := k.objects[r.key]
	if o == nil {
		return r.refusal(http.StatusNotFound, "NotFound", fmt.Sprintf("%s %q not found", r.key.Type, r.key.Name))
	}
	if r.Method == http.MethodGet {
		return kubeReply(http.StatusOK, k.shown(r, o))
	}
	if name := k.deadWebhookOver(o.Namespace); name != "" {
		return r.refusal(http.StatusInternalServerError, "InternalError", fmt.Sprintf("failed calling webhook %q", name))
	}
	if r.Method == http.MethodDelete {
		return k.delete(r, o)
	}
	return k.patch(r, o)
}

// shown returns an object as the client asked for it, with its times in whole seconds of the cluster's clock.
func (k *Cluster) shown(r kubeRequest, o *Object) Object {
	out := *o
	if strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata") {
		out = Object{Meta: o.Meta}
	}
	out.Created = k.cloud.opts.told(o.Created).Truncate(time.Second)
	if !o.Deleted.IsZero() {
		out.Deleted = k.cloud.opts.told(o.Deleted).Truncate(time.Second)
	}
	return out
}

// list takes a selector that is one label's key.
func (k *Cluster) list(r kubeRequest, fault Fault) reply {
	var page struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Continue string `json:"continue,omitempty"`
		} `json:"metadata"`
		Items []Object `json:"items"`
	}
	page.Kind = "List"
	query := r.URL.Query()
	after, label := query.Get("continue"), query.Get("labelSelector")
	if after != "" && fault == VanishedMarker {
		return r.refusal(http.StatusGone, "Expired", "The provided continue parameter is too old")
	}
	asked, _ := strconv.Atoi(query.Get("limit"))
	keys := k.keysOf(r.key.Type)
	limit := k.cloud.pageLimit(len(keys), asked)
	namespace, name, _ := strings.Cut(after, "/")
	start, _ := slices.BinarySearchFunc(keys, Key{r.key.Type, namespace, name}, compareKeys)
	for _, key := range keys[start:] {
		o := k.objects[key]
		if o == nil || cmp.Or(r.key.Namespace, key.Namespace) != key.Namespace {
			continue
		}
		if _, labelled := o.Labels[label]; label != "" && !labelled {
			continue
		}
		if len(page.Items) == limit {
			page.Metadata.Continue = key.Namespace + "/" + key.Name
			break
		}
		page.Items = append(page.Items, k.shown(r, o))
	}
	if fault == PagingLoop {
		page.Metadata.Continue = cmp.Or(after, "/")
	}
	return kubeReply(http.StatusOK, page)
}

func (k *Cluster) create(r kubeRequest) reply {
	var o Object
	if err := json.Unmarshal(r.body, &o); err != nil {
		return r.refusal(http.StatusBadRequest, "BadRequest", err.Error())
	}
	o.Type = r.key.Type
	o.Group = r.group
	o.Namespace = r.key.Namespace
	if k.objects[o.Key()] != nil {
		return r.refusal(http.StatusConflict, "AlreadyExists", o.Name+" already exists")
	}
	return kubeReply(http.StatusCreated, k.shown(r, k.put(o)))
}

func (k *Cluster) delete(r kubeRequest, o *Object) reply {
	var options struct {
		Preconditions      struct{ UID string }
		PropagationPolicy  string
		GracePeriodSeconds *int
	}
	_ = json.Unmarshal(r.body, &options) // a delete needs no body
	uid := options.Preconditions.UID
	if uid != "" && uid != o.UID {
		return r.refusal(http.StatusConflict, "Conflict", "Precondition failed: the UID differs")
	}
	k.writes = append(k.writes, Write{Key: o.Key(), Method: r.Method, Guarded: uid != "", Time: k.now})
	k.startDelete(o, options.PropagationPolicy == "Orphan", options.GracePeriodSeconds)
	return kubeReply(http.StatusOK, k.shown(r, o))
}

func (k *Cluster) patch(r kubeRequest, o *Object) reply {
	var patch struct {
		Metadata struct {
			UID, ResourceVersion string
			Annotations          map[string]*string
			Finalizers           *[]string
		}
		Spec Spec
	}
	if err := json.Unmarshal(r.body, &patch); err != nil {
		return r.refusal(http.StatusBadRequest, "BadRequest", err.Error())
	}
	meta := patch.Metadata
	if cmp.Or(meta.ResourceVersion, o.Version) != o.Version {
		return r.refusal(http.StatusConflict, "Conflict", "the object has been modified")
	}
	if cmp.Or(meta.UID, o.UID) != o.UID {
		return r.refusal(http.StatusUnprocessableEntity, "Invalid", "metadata.uid: field is immutable")
	}
	o.Annotations = maps.Collect(maps.All(o.Annotations))
	for key, value := range meta.Annotations {
		delete(o.Annotations, key)
		if value != nil {
			o.Annotations[key] = *value
		}
	}
	if meta.Finalizers != nil {
		o.Finalizers = *meta.Finalizers
	}
	o.Spec.Policy = cmp.Or(patch.Spec.Policy, o.Spec.Policy)
	k.writes = append(k.writes, Write{Key: o.Key(), Method: r.Method, Guarded: meta.UID != "", Time: k.now})
	k.touch(o)
	return kubeReply(http.StatusOK, k.shown(r, o))
}
