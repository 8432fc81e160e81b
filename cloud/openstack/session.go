package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/juju-reaper/reaper/cloud"
)

// session is one sign-in, shared by the providers of all its regions.
type session struct {
	client   *gophercloud.ProviderClient // holds the token, and renews it on a 401
	keystone *service
	auth     gophercloud.AuthOptions
	secrets  *secrets
	settings settings
	source   string

	token token
	// began is Keystone's clock at sign-in, or zero if it did not tell.
	began time.Time
}

type token struct {
	Project struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"project"`
	User struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"user"`
	Roles []struct {
		Name string `json:"name"`
	} `json:"roles"`
	Catalog catalog `json:"catalog"`
	// Credential is set for a token that stems from an application credential.
	Credential *struct{} `json:"application_credential"`
}

func signIn(ctx context.Context, opts Options, s settings, source string) (*session, error) {
	root, err := identityURL(s)
	if err != nil {
		return nil, err
	}
	auth, err := authOptions(s)
	if err != nil {
		return nil, withClass(cloud.Unauthenticated, err)
	}
	web, err := newHTTPClient(opts, s)
	if err != nil {
		return nil, err
	}
	session := &session{client: newClient(web), auth: auth, secrets: &secrets{}, settings: s, source: source}
	session.secrets.add(auth.Password, auth.TokenID, auth.ApplicationCredentialSecret)
	session.keystone = &service{name: "Keystone", root: root, client: newClient(web), secrets: session.secrets, slots: make(chan struct{}, 1)}

	var id string
	err = cloud.Retry(ctx, attempts, func() (err error) {
		id, session.token, session.began, err = session.issue(ctx)
		return err
	})
	if cloud.ClassOf(err) == cloud.Unauthenticated {
		return nil, fmt.Errorf("%w; check the user, the secret, the project and their domains", err)
	}
	if err != nil {
		return nil, err
	}
	session.client.SetToken(id)
	if auth.TokenID == "" { // a token made from a token expires with it
		session.client.ReauthFunc = session.renew
	}
	return session, session.token.checkProject(s)
}

func (s *session) byApplicationCredential() bool {
	return s.auth.ApplicationCredentialSecret != "" || s.token.Credential != nil
}

func newClient(web http.Client) *gophercloud.ProviderClient {
	client := &gophercloud.ProviderClient{HTTPClient: web}
	client.UserAgent.Prepend("reaper")
	client.UseTokenLock()
	return client
}

// issue asks Keystone for a token, once.
func (s *session) issue(ctx context.Context) (id string, t token, date time.Time, err error) {
	req, err := s.tokenRequest()
	if err != nil {
		return "", t, date, err
	}
	req.read = member("token", &t)
	header, err := s.keystone.once(ctx, req)
	if err != nil {
		return "", t, date, err
	}
	if id = header.Get("X-Subject-Token"); id == "" {
		return "", t, date, cloud.Errorf(cloud.Transient, "Keystone's reply holds no token")
	}
	s.secrets.add(id)
	return id, t, dateOf(header), nil
}

func (s *session) tokenRequest() (request, error) {
	auth := s.auth // gophercloud writes to it
	if auth.TokenID != "" && auth.Scope == nil {
		// Trading the token for a new one would drop its project.
		headers := map[string]string{"X-Auth-Token": auth.TokenID, "X-Subject-Token": auth.TokenID}
		return request{method: http.MethodGet, path: "auth/tokens", headers: headers}, nil
	}
	scope, err := auth.ToTokenV3ScopeMap()
	if err != nil {
		return request{}, err
	}
	body, err := auth.ToTokenV3CreateMap(scope)
	return request{method: http.MethodPost, path: "auth/tokens", body: body}, err
}

func (s *session) renew(ctx context.Context) error {
	id, renewed, _, err := s.issue(ctx)
	if err != nil {
		return err
	}
	if renewed.Project.ID != s.token.Project.ID {
		return cloud.Errorf(cloud.Unauthenticated, "the renewed token is for another project")
	}
	s.client.SetToken(id)
	return nil
}

// checkProject matters most for an application credential, which is tied to its
// own project whatever the settings say, and for a name that an id overrides.
func (t token) checkProject(s settings) error {
	id, name := s["project_id"], s["project_name"]
	switch {
	case t.Project.ID == "":
		return errors.New("the token is not scoped to a project: set OS_PROJECT_NAME, or project_name under auth in clouds.yaml")
	case id != "" && id != t.Project.ID:
		name = id
		fallthrough
	case name != "" && !strings.EqualFold(name, t.Project.Name):
		return fmt.Errorf("the credentials are for project %q (%s), not the configured %q: correct or remove that setting",
			t.Project.Name, t.Project.ID, name)
	}
	return nil
}

// dateOf returns the cloud's clock, or zero if the reply does not tell it.
func dateOf(header http.Header) time.Time {
	date, _ := http.ParseTime(header.Get("Date"))
	return date
}
