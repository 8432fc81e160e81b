package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const userID = "5d3f0c1e9b7a4c62a8e41f07c2b96d10"

var keystoneRoutes = map[string]func(*osRequest) reply{
	"POST tokens": (*osRequest).signIn,
	"GET tokens": func(q *osRequest) reply {
		token := q.header.Get("X-Subject-Token")
		if !q.face.valid(token) {
			return q.refuse(http.StatusNotFound, "NotFound", "Failed to validate token")
		}
		return q.describeToken(http.StatusOK, token, true)
	},
	"GET catalog": func(q *osRequest) reply { return wrapped("catalog", q.catalog()) },
	"GET users":   (*osRequest).showUser,
	"GET projects": func(q *osRequest) reply {
		if !q.opts.Admin {
			return q.forbid()
		}
		projects := []entity{q.project(), {q.face.cloud.neighbour, "neighbour", &defaultDomain}}
		for id, name := range q.face.cloud.projects {
			projects = append(projects, entity{id, name, &defaultDomain})
		}
		return wrapped("projects", projects)
	},
}

func (o *openStack) valid(token string) bool { return time.Now().Before(o.tokens[token]) }

// entity is a user, project, domain or role.
type entity struct {
	ID     string  `json:"id"`
	Name   string  `json:"name"`
	Domain *entity `json:"domain,omitempty"`
}

var defaultDomain = entity{ID: "default", Name: domainName}

// names tells whether a request's reference means the given entity. A name
// needs its domain.
func (e *entity) names(known entity) bool {
	if e == nil {
		return false
	}
	if e.ID != "" {
		return e.ID == known.ID
	}
	return strings.EqualFold(e.Name, known.Name) && (known.Domain == nil || e.Domain.names(*known.Domain))
}

func (q *osRequest) project() entity {
	return entity{q.face.cloud.account, projectName, &defaultDomain}
}

var user = entity{userID, userName, &defaultDomain}

// creatorOf takes what was added with no Creator for the credentials' own.
func creatorOf(it *item) string { return cmp.Or(it.Creator, userID) }

// showUser tells a member of nobody but themselves.
func (q *osRequest) showUser() reply {
	if q.id == userID {
		return wrapped("user", user)
	}
	if !q.opts.Admin {
		return q.forbid()
	}
	name, known := q.opts.Users[q.id]
	if !known {
		return q.refuse(http.StatusNotFound, "NotFound", "Could not find user: "+q.id+".")
	}
	return wrapped("user", entity{q.id, name, &defaultDomain})
}

type signInRequest struct {
	Auth struct {
		Identity struct {
			Methods  []string
			Password struct {
				User struct {
					entity
					Password string
				}
			}
			Token      struct{ ID string }
			Credential struct{ Secret string } `json:"application_credential"`
		}
		Scope *struct{ Project *entity }
	}
}

func (q *osRequest) signIn() reply {
	var request signInRequest
	if err := json.Unmarshal(q.body, &request); err != nil {
		return q.badRequest("Invalid input for field auth.")
	}
	who, scope := request.Auth.Identity, request.Auth.Scope
	proven, scoped := false, scope != nil
	switch {
	case slices.Contains(who.Methods, "password"):
		proven = who.Password.User.names(user) && who.Password.User.Password == q.opts.Password
	case slices.Contains(who.Methods, "token"):
		proven = q.face.valid(who.Token.ID)
	case slices.Contains(who.Methods, "application_credential"):
		proven, scoped = who.Credential.Secret == q.opts.Password && scope == nil, true
	}
	if !proven || scope != nil && !scope.Project.names(q.project()) {
		return unauthorized()
	}
	token := q.opts.Token + "-" + strconv.Itoa(len(q.face.tokens))
	q.face.tokens[token] = time.Now().Add(q.opts.TokenLifetime)
	return q.describeToken(http.StatusCreated, token, scoped)
}

func (q *osRequest) describeToken(status int, token string, scoped bool) reply {
	type description struct {
		User    entity         `json:"user"`
		Project *entity        `json:"project,omitempty"`
		Roles   []entity       `json:"roles,omitempty"`
		Catalog []catalogEntry `json:"catalog,omitempty"`
	}
	d := description{User: user}
	if scoped {
		d.Project, d.Catalog = new(q.project()), q.catalog()
		d.Roles = []entity{{ID: "1", Name: "reader"}, {ID: "2", Name: "member"}}
		if q.opts.Admin {
			d.Roles = append(d.Roles, entity{ID: "3", Name: "admin"})
		}
	}
	out := jsonReply(status, map[string]description{"token": d})
	out.header.Set("X-Subject-Token", token)
	return out
}

// apiVersion is the one version that a service offers. Its microversions, if it
// has any, run from major.least to major.most.
type apiVersion struct {
	path               string
	major, least, most int
}

var apiVersions = map[string]apiVersion{
	keystone: {path: "v3"},
	nova:     {"v2.1", 2, 1, 93},
	cinder:   {"v3", 3, 0, 70},
	neutron:  {path: "v2.0"},
	octavia:  {path: "v2"},
}

// negotiate reads the microversion, and tells whether the service has it.
func (q *osRequest) negotiate(api apiVersion) bool {
	q.micro = api.least
	asked, ok := strings.CutPrefix(q.header.Get("OpenStack-API-Version"), q.service+" ")
	if !ok || api.major == 0 {
		return true
	}
	var major int
	_, err := fmt.Sscanf(asked, "%d.%d", &major, &q.micro)
	return err == nil && major == api.major && q.micro >= api.least && q.micro <= api.most
}
