package sim

import (
	"encoding/json"
	"net/http"

	"github.com/juju-reaper/reaper/cloud"
)

func jsonReply[T any](status int, value T) reply {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return newReply(status, "application/json", body)
}

// wrapped is a 200 whose body has one key.
func wrapped[T any](key string, value T) reply {
	return jsonReply(http.StatusOK, map[string]T{key: value})
}

func emptyReply(status int) reply { return newReply(status, "application/json", nil) }

type osError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// refuse is an error in the service's own form.
func (q *osRequest) refuse(status int, code, message string) (out reply) {
	switch q.service {
	case keystone:
		out = jsonReply(status, map[string]osError{"error": {status, message}})
	case neutron:
		out = jsonReply(status, map[string]map[string]string{"NeutronError": {"type": code, "message": message, "detail": ""}})
	case octavia:
		out = jsonReply(status, map[string]string{"faultcode": "Client", "faultstring": message})
	default:
		out = jsonReply(status, map[string]osError{code: {Code: status, Message: message}})
	}
	out.code = code
	return out
}

func unauthorized() reply {
	return (&osRequest{service: keystone}).refuse(http.StatusUnauthorized, "Unauthorized", "The request you have made requires authentication.")
}

func (q *osRequest) forbid() reply {
	code := "forbidden"
	if q.service == neutron {
		code = "PolicyNotAuthorized"
	}
	return q.refuse(http.StatusForbidden, code, "Policy doesn't allow this to be performed.")
}

func (q *osRequest) badRequest(message string) reply {
	return q.refuse(http.StatusBadRequest, "badRequest", message)
}

func (q *osRequest) noRoute() reply {
	return q.refuse(http.StatusNotFound, "HTTPNotFound", "The resource could not be found.")
}

var kindTitles = map[cloud.Kind]string{
	cloud.Instance: "Instance", cloud.Volume: "Volume", cloud.Snapshot: "Snapshot", cloud.Port: "Port",
	cloud.SecurityGroup: "SecurityGroup", cloud.Address: "FloatingIP", cloud.Trunk: "Trunk",
}

func (q *osRequest) notFound(id string) reply {
	if q.service == octavia {
		return q.refuse(http.StatusNotFound, "Client", "Load Balancer "+id+" not found.")
	}
	title, code := kindTitles[q.kind()], "itemNotFound"
	if q.service == neutron {
		code = title + "NotFound"
	}
	return q.refuse(http.StatusNotFound, code, title+" "+id+" could not be found.")
}
