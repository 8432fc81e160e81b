package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
)

// identityURL returns the root of Keystone's version 3 API.
func identityURL(s settings) (string, error) {
	if err := need(s["auth_url"], "auth_url"); err != nil {
		return "", err
	}
	u, err := url.Parse(strings.TrimSpace(s["auth_url"]))
	if err != nil || !isOneOf(u.Scheme, "http", "https") || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", errors.New("auth_url (OS_AUTH_URL) must look like https://keystone.example.com:5000/v3")
	}
	root := strings.TrimRight(u.String(), "/")
	return strings.TrimSuffix(strings.TrimSuffix(root, "/v2.0"), "/v3") + "/v3", nil
}

// authOptions keeps only the settings of one way to sign in, since gophercloud
// refuses the mixtures that openrc files have.
func authOptions(s settings) (gophercloud.AuthOptions, error) {
	var opts gophercloud.AuthOptions
	// Keystone would give the user's default project in their place.
	if s["trust_id"] != "" || s["system_scope"] != "" && projectScope(s) == nil {
		return opts, errors.New("trust_id and system_scope are not supported: remove them and name a project")
	}
	switch method := authType(s); method {
	case "password":
		opts = userOptions(s)
		opts.Password, opts.Scope = s["password"], projectScope(s)
		return opts, cmp.Or(need(opts.UserID+opts.Username, "username"), need(opts.Password, "password"))
	case "token":
		opts.TokenID, opts.Scope = s["token"], projectScope(s)
		return opts, need(opts.TokenID, "token")
	case "applicationcredential":
		id, name := s["application_credential_id"], s["application_credential_name"]
		var err error
		if id == "" {
			opts = userOptions(s)
			opts.ApplicationCredentialName = name
			err = cmp.Or(need(name, "application_credential_id"), need(opts.UserID+opts.Username, "username"))
		}
		opts.ApplicationCredentialID, opts.ApplicationCredentialSecret = id, s["application_credential_secret"]
		return opts, cmp.Or(err, need(opts.ApplicationCredentialSecret, "application_credential_secret"))
	default:
		return opts, fmt.Errorf("auth type %q is not supported: use password, v3applicationcredential or token "+
			"(`openstack token issue` makes one)", s["auth_type"])
	}
}

func authType(s settings) string {
	named := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(s["auth_type"]), "v3"), "_", "")
	switch {
	// The openrc of a federated user stays loaded while a token is made with it.
	case named != "" && s["token"] != "" && !isOneOf(named, "password", "applicationcredential"):
		return "token"
	case named != "":
		return named
	case s["password"] != "":
		return "password"
	case s.first("application_credential_id", "application_credential_name", "application_credential_secret") != "":
		return "applicationcredential"
	case s["token"] != "":
		return "token"
	}
	return "password"
}

func userOptions(s settings) gophercloud.AuthOptions {
	if id := s.first("user_id", "userid"); id != "" {
		return gophercloud.AuthOptions{UserID: id}
	}
	opts := gophercloud.AuthOptions{Username: s["username"]}
	opts.DomainID, opts.DomainName = domainOf(s, "user_")
	return opts
}

// projectScope is nil when no project is named.
func projectScope(s settings) *gophercloud.AuthScope {
	if id := s.projectID(); id != "" {
		return &gophercloud.AuthScope{ProjectID: id}
	}
	if s.projectName() == "" {
		return nil
	}
	scope := &gophercloud.AuthScope{ProjectName: s.projectName()}
	scope.DomainID, scope.DomainName = domainOf(s, "project_")
	return scope
}

// domainOf returns either the id or the name of the user's or project's domain.
func domainOf(s settings, owner string) (id, name string) {
	for _, prefix := range []string{owner, "", "default_"} {
		if id := s[prefix+"domain_id"]; id != "" {
			return id, ""
		}
		if name := s[prefix+"domain_name"]; name != "" {
			return "", name
		}
	}
	return cmp.Or(s["default_domain"], "default"), ""
}

func need(value, key string) error {
	if value != "" {
		return nil
	}
	return fmt.Errorf("%s is missing: set OS_%s, or %s under auth in clouds.yaml", key, strings.ToUpper(key), key)
}
