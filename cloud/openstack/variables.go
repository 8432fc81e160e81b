package openstack

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

func environment() settings {
	env := settings{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		// An openrc file saved on Windows leaves a carriage return on each value.
		value = strings.TrimSuffix(value, "\r")
		if key, ok := strings.CutPrefix(name, "OS_"); ok && value != "" {
			env[strings.ToLower(key)] = value
		}
	}
	for old, key := range synonyms {
		if env[key] == "" && env[old] != "" && key != "profile" { // OS_CLOUD names an entry
			env[key] = env[old]
		}
	}
	return env
}

// completedBy lets the variables choose a region, endpoints and certificates,
// and supply what the entry lacks. They never change the project, and those of
// another cloud's openrc file change nothing.
func (s settings) completedBy(env settings) settings {
	if s.isOtherCloud(env) {
		return s
	}
	// The last two are taken only to be refused.
	keys := append(s.lacking(), "cacert", "cert", "key", "insecure", "has_block_storage", "trust_id", "service_provider")
	merged := maps.Clone(s)
	for key := range env {
		if slices.Contains(keys, key) || endpointKey.MatchString(key) {
			merged[key] = env[key]
		}
	}
	// The domain of another user or project says nothing of the entry's.
	for owner, other := range map[string]bool{"user_": s.isOtherUser(env), "project_": s.differs(env, "project_name")} {
		if keys := domainKeys(owner); !other && s.first(keys...) == "" && env.first(keys...) != "" {
			merged[owner+"domain_id"], merged[owner+"domain_name"] = domainOf(env, owner)
		}
	}
	if env["interface"] != "" {
		merged["endpoint_type"] = s["endpoint_type"]
	}
	// A token is made for reaper on purpose, and the entry's project still scopes it.
	if env["token"] != "" && (s["token"] == "" && yieldsToToken.MatchString(s["auth_type"]) || env["auth_type"] != "" && authType(env) == "token" && projectScope(s) != nil) {
		merged["auth_type"], merged["token"] = "token", env["token"]
	}
	return merged
}

// lacking returns the sign-in settings that s leaves to the variables.
func (s settings) lacking() (keys []string) {
	lend := func(wanted bool, group ...string) {
		if wanted && s.first(group...) == "" {
			keys = append(keys, group...)
		}
	}
	byCredential := authType(s) == "applicationcredential"
	lend(true, "auth_url")
	lend(true, "password", "application_credential_secret", "token")
	lend(true, "username", "user_id")
	lend(byCredential || s.secret() == "", "application_credential_id", "application_credential_name")
	lend(!byCredential, "project_id", "project_name")
	return keys
}

var endpointKey = regexp.MustCompile(`(^|_)(region_name|interface|endpoint_type|endpoint_override|service_type|service_name)$`)

// differs reports whether both give a setting, and not alike.
func (s settings) differs(env settings, key string) bool {
	return s[key] != "" && env[key] != "" && !strings.EqualFold(s[key], env[key])
}

func (s settings) isOtherUser(env settings) bool {
	return s.differs(env, "username") || s.differs(env, "user_id") || s.differs(env, "application_credential_id")
}

func (s settings) isOtherCloud(env settings) bool {
	ours, _ := identityURL(s)
	theirs, _ := identityURL(env)
	return s.differs(env, "auth_url") && (ours != theirs || ours == "")
}
