package openstack

import (
	"cmp"
	"strings"
)

// settings are the options of one cloud, under their clouds.yaml names. The
// variable OS_AUTH_URL is the setting auth_url. An empty value is left out.
type settings map[string]string

// first returns the value of the first of these synonyms that is set.
func (s settings) first(keys ...string) string {
	for _, key := range keys {
		if value := s[key]; value != "" {
			return value
		}
	}
	return ""
}

func (s settings) secret() string {
	return s.first("password", "application_credential_secret", "token")
}

// of returns a setting that is given for one service, as compute_interface is.
func (s settings) of(a api, keys ...string) string {
	for _, key := range keys {
		for _, serviceType := range append([]string{apis[a].setting}, apis[a].types...) {
			if value := s[strings.ReplaceAll(serviceType, "-", "_")+"_"+key]; value != "" {
				return value
			}
		}
	}
	return ""
}

// interfaces returns those to use for a service, best first. It reads "internalURL" as "internal".
func (s settings) interfaces(a api) []string {
	list := cmp.Or(s.of(a, "endpoint_type", "interface"), s.first("endpoint_type", "interface"), "public")
	return strings.Split(strings.NewReplacer("url", "", " ", "").Replace(strings.ToLower(list)), ",")
}

// regions returns the configured regions, which may be none.
func (s settings) regions() []string {
	return strings.FieldsFunc(s.first("region_name", "regions"), func(r rune) bool { return r == ',' })
}

func (c *Credential) settings() settings {
	return settings{
		"auth_url":            c.AuthURL,
		"username":            c.Username,
		"password":            c.Password,
		"project_name":        c.ProjectName,
		"project_id":          c.ProjectID,
		"domain_name":         c.DomainName,
		"user_domain_name":    c.UserDomainName,
		"project_domain_name": c.ProjectDomainName,
		"region_name":         c.Region,
	}
}
