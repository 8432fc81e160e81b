package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
)

// identityURL returns the root of Keystone's version 3 API.
func identityURL(s settings) (string, error) {
	if err := need(s["auth_url"], "auth_url"); err != nil {
		return "", err
	}
	if mark := settingMark.FindString(s["auth_url"]); mark == "{region_name}" {
		return "", errors.New("auth_url holds {region_name}, and no region is named: give --region, or set region_name")
	} else if mark != "" {
		return "", fmt.Errorf("auth_url holds %s, which no setting fills: write its value", mark)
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
	if err := checkSupported(s); err != nil {
		return opts, err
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
			"(`openstack token issue` makes one for OS_TOKEN)", s["auth_type"])
	}
}

// checkSupported refuses the settings with which the openstack client would act
// as someone else, or somewhere else, than reaper can.
func checkSupported(s settings) error {
	switch {
	// Keystone would give the user's default project in their place.
	case s["trust_id"] != "" || s["system_scope"] != "" && projectScope(s) == nil:
		return errors.New("trust_id and system_scope (OS_TRUST_ID, OS_SYSTEM_SCOPE) are not supported: remove them and name a project")
	case s["service_provider"] != "":
		return errors.New("service_provider (OS_SERVICE_PROVIDER) is not supported: remove it, and sign in to the remote cloud's own Keystone")
	case s["endpoint"] != "" && s["auth_type"] == "" && authType(s) == "token":
		return errors.New("a token with endpoint (OS_ENDPOINT) passes by Keystone, which is not supported: remove endpoint")
	}
	return nil
}

// yieldsToToken matches the auth types that reaper lacks, and that end in an ordinary token.
var yieldsToToken = regexp.MustCompile(`(?i)oidc|openid|oauth|sso|saml|adfs|kerb|totp|multifactor|tokenless`)

func authType(s settings) string {
	named := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(s["auth_type"]), "v3"), "_", "")
	switch {
	// The openrc of a federated user stays loaded while a token is made with it.
	case s["token"] != "" && yieldsToToken.MatchString(named):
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
	if id := s["user_id"]; id != "" {
		return gophercloud.AuthOptions{UserID: id}
	}
	opts := gophercloud.AuthOptions{Username: s["username"]}
	opts.DomainID, opts.DomainName = domainOf(s, "user_")
	return opts
}

// projectScope is nil when no project is named.
func projectScope(s settings) *gophercloud.AuthScope {
	if id := s["project_id"]; id != "" {
		return &gophercloud.AuthScope{ProjectID: id}
	}
	if s["project_name"] == "" {
		return nil
	}
	scope := &gophercloud.AuthScope{ProjectName: s["project_name"]}
	scope.DomainID, scope.DomainName = domainOf(s, "project_")
	return scope
}

// domainKeys returns the settings that give the user's or the project's domain, strongest first.
func domainKeys(owner string) []string {
	return []string{
		owner + "domain_id", "domain_id", owner + "domain_name", "domain_name",
		"default_domain_id", "default_domain_name", "default_domain",
	}
}

// domainOf returns either the id or the name of the user's or project's domain.
func domainOf(s settings, owner string) (id, name string) {
	for _, key := range domainKeys(owner) {
		switch {
		case s[key] == "":
		case strings.HasSuffix(key, "_name"):
			return "", s[key]
		default:
			return s[key], ""
		}
	}
	return "default", ""
}

func need(value, key string) error {
	if value != "" {
		return nil
	}
	return fmt.Errorf("%s is missing: set OS_%s, or %s under auth in clouds.yaml", key, strings.ToUpper(key), key)
}
