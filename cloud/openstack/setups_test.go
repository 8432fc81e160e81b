package openstack_test

import "strings"

// setup is a user's files and variables. In all its texts $URL is Keystone's host, $A and $B
// are the names of two projects, and $IDA and $IDB their ids. The user admin is in both,
// and $MEMBER, whose token $TOKEN is, in the first.
type setup struct {
	// files are by path: below "~", which is the user's folder for them, or the working folder ".".
	files map[string]string
	// env is added to OS_CLOUD=lab.
	env    map[string]string
	region string
	// byCommand compares with the openstack command, where the SDK alone passes over the variables.
	byCommand bool

	// want is what differs from admin in $A at RegionOne's public endpoints.
	want place
	// refusal is part of reaper's error. With clientDiffers, the client gets to want instead of failing too.
	refusal       string
	clientDiffers bool
}

const (
	keystone = "auth_url: '$URL/v3'"
	admin    = "username: admin, password: '$PASSWORD'"
	domains  = "user_domain_name: Default, project_domain_name: Default"
	inA      = "project_name: $A"
	inB      = "project_name: $B"
	one      = "region_name: RegionOne"
	toB      = "regions: [{name: RegionTwo, values: {auth: {" + inB + "}}}, RegionOne]"
)

func auth(keys ...string) string  { return "auth: {" + strings.Join(keys, ", ") + "}" }
func labIs(keys ...string) string { return "clouds: {lab: {" + strings.Join(keys, ", ") + "}}" }
func acmeIs(keys ...string) string {
	return "public-clouds: {acme: {" + strings.Join(keys, ", ") + "}}"
}

func home(clouds string, others ...string) map[string]string {
	files := map[string]string{"~/clouds.yaml": clouds}
	for _, content := range others {
		if strings.HasPrefix(content, "public") {
			files["~/clouds-public.yaml"] = content
		} else {
			files["~/secure.yaml"] = content
		}
	}
	return files
}

// vars takes NAME=value, without OS_.
func vars(pairs ...string) map[string]string {
	env := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env["OS_"+name] = value
	}
	return env
}

func openrc(pairs ...string) map[string]string {
	return vars(append([]string{
		"CLOUD=", "AUTH_URL=$URL/v3", "USERNAME=admin", "PASSWORD=$PASSWORD", "PROJECT_NAME=$A",
		"USER_DOMAIN_NAME=Default", "PROJECT_DOMAIN_NAME=Default", "REGION_NAME=RegionOne",
	}, pairs...)...)
}

func setups() map[string]setup {
	type files = map[string]string
	whole := auth(keystone, admin, domains, inA)
	plain, noURL, noSecret := labIs(whole, one), auth(admin, domains, inA), auth(keystone, "username: admin", domains, inA)
	acme, withAcme := acmeIs(auth(keystone), one), labIs(noURL, "profile: acme")
	secret := labIs(auth("password: '$PASSWORD'"))
	b, two, member := place{Project: "$IDB"}, place{Region: "RegionTwo"}, place{User: "$MEMBER"}
	twoInB, internal := place{Region: "RegionTwo", Project: "$IDB"}, place{via: "internal"}
	return map[string]setup{
		"an entry":                {files: home(plain)},
		"the only entry":          {files: home(plain), env: vars("CLOUD=")},
		"in the working folder":   {files: files{"~/clouds.yaml": plain, "./clouds.yml": labIs(auth(keystone, admin, domains, inB), one)}, want: b},
		"old names":               {files: home(labIs(auth(keystone, "user-name: admin, password: '$PASSWORD'", domains, "tenant-id: $IDB"), one)), want: b},
		"one domain for both":     {files: home(labIs(auth(keystone, admin, inA, "domain_name: Default"), one))},
		"a domain's id over name": {files: home(labIs(auth(keystone, admin, inA, "domain_id: default, project_domain_name: Other"), one))},
		"an openrc":               {env: openrc()},
		"an openrc with a name":   {env: openrc("CLOUD=mine", "CLOUD_NAME=mine", "PROJECT_NAME=", "TENANT_NAME=$B"), want: b},

		"a region's project":       {files: home(labIs(whole, "regions: [{name: RegionTwo, values: {auth: {"+inB+"}}}]")), want: twoInB},
		"chosen by flag":           {files: home(labIs(whole, toB)), region: "RegionTwo", want: twoInB},
		"chosen by variable":       {files: home(labIs(whole, toB)), env: vars("REGION_NAME=RegionTwo"), byCommand: true, want: twoInB},
		"not another region's":     {files: home(labIs(whole, toB)), region: "RegionOne"},
		"a region's interface":     {files: home(labIs(whole, "regions: [{name: RegionOne, values: {interface: internal}}]")), want: internal},
		"a region's Keystone":      {files: home(labIs(noURL, "regions: [{name: RegionOne, values: {"+auth(keystone)+"}}]"))},
		"an unlisted region's":     {files: home(labIs(noURL, "regions: [{name: RegionOne, values: {"+auth(keystone)+"}}]")), region: "RegionTwo", env: vars("AUTH_URL=$URL/v3"), refusal: "auth_url is missing"},
		"a project outside auth":   {files: home(labIs(whole, "regions: [{name: RegionOne, values: {"+inB+"}}]")), refusal: "write project_name under auth", clientDiffers: true},
		"a tenant over a project":  {files: home(labIs(whole, "regions: [{name: RegionOne, values: {auth: {tenant_name: $B}}}]")), refusal: "write project_name under auth", clientDiffers: true},
		"a project over a tenant":  {files: home(labIs(auth(keystone, admin, domains, "tenant_name: $A"), toB)), region: "RegionTwo", want: twoInB},
		"regions and region_name":  {files: home(labIs(whole, toB, one)), refusal: "the first of its regions", clientDiffers: true, want: twoInB},
		"both, and one is chosen":  {files: home(labIs(whole, toB, one)), env: vars("REGION_NAME=RegionOne"), byCommand: true},
		"a service's region":       {files: home(labIs(whole, one, "volume_region_name: RegionTwo")), want: place{Cinder: "$URL/RegionTwo/public/v3/$IDA"}},
		"a service's present name": {files: home(labIs(whole, one, "volumev3_interface: admin, block_storage_interface: internal")), want: place{Cinder: "$URL/RegionOne/internal/v3/$IDA"}},
		"endpoint_type wins":       {files: home(labIs(whole, one, "interface: public, endpoint_type: internal")), want: internal},
		"so does its variable":     {env: openrc("INTERFACE=public", "ENDPOINT_TYPE=internalURL"), want: internal},

		"a profile":                    {files: home(withAcme, acme)},
		"a profile as cloud":           {files: home(labIs(noURL, "cloud: acme"), acme)},
		"a profile from secure.yaml":   {files: home(labIs(noURL), labIs("profile: acme"), acme)},
		"an entry over its profile":    {files: home(labIs(noURL, "profile: acme", "region_name: RegionTwo"), acmeIs(auth(keystone, inB), one, "interface: internal")), want: place{Region: "RegionTwo", via: "internal"}},
		"a profile's first region":     {files: home(withAcme, acmeIs(auth(keystone), toB)), want: twoInB},
		"a profile's other region":     {files: home(withAcme, acmeIs(auth(keystone), toB)), region: "RegionOne"},
		"a region outside the profile": {files: home(labIs(noURL, "profile: acme", "region_name: RegionTwo"), acmeIs(auth(keystone), toB)), want: two},
		"a profile's project wins":     {files: home(labIs(auth(admin, domains), inA, "profile: acme"), acmeIs(auth(keystone, inB), one)), refusal: "write project_name under auth", clientDiffers: true, want: b},
		"a missing profile":            {files: home(withAcme), refusal: `the profile "acme"`},
		"the user's profile":           {files: files{"./clouds.yaml": withAcme, "~/clouds-public.yaml": acme}},
		"a profile with a secret":      {files: files{"./clouds.yaml": labIs(noSecret, "profile: acme"), "~/clouds-public.yaml": acmeIs(auth(admin), one)}, refusal: "different folders", clientDiffers: true},
		"a checkout's profile":         {files: files{"~/clouds.yaml": withAcme, "~/clouds-public.yaml": acme, "./clouds-public.yaml": acmeIs(auth(keystone), "region_name: RegionTwo")}, refusal: "different folders", clientDiffers: true, want: two},

		"secure.yaml's password":     {files: home(labIs(noSecret, one), secret)},
		"secure.yaml's project":      {files: home(plain, labIs(auth(inB))), want: b},
		"only in secure.yaml":        {files: home("clouds: {ci: {}}", plain)},
		"and the only one":           {files: home("clouds: {}", plain), env: vars("CLOUD=")},
		"and with a profile":         {files: home("clouds: {ci: {}}", withAcme, acme)},
		"no clouds.yaml":             {files: files{"~/secure.yaml": plain}},
		"only in the working folder": {files: files{"./secure.yaml": plain}},
		"only in the user's":         {files: files{"./clouds.yaml": "clouds: {ci: {}}", "~/secure.yaml": plain}},
		"a named secure.yaml":        {files: files{"./clouds.yaml": labIs(noSecret, one), "./mine.yaml": secret}, env: vars("CLIENT_SECURE_FILE=mine.yaml")},
		"a checkout's secure.yaml":   {files: files{"~/clouds.yaml": plain, "./secure.yaml": labIs(auth(inB))}, refusal: "OS_CLIENT_SECURE_FILE", clientDiffers: true, want: b},
		"a checkout's regions":       {files: files{"~/clouds.yaml": labIs(whole, "regions: [RegionTwo, RegionOne]"), "./secure.yaml": labIs(toB)}, refusal: "OS_CLIENT_SECURE_FILE", clientDiffers: true, want: twoInB},
		"a checkout's clouds.yaml":   {files: files{"./clouds.yaml": labIs(noSecret, one), "~/secure.yaml": secret}, refusal: "OS_CLIENT_SECURE_FILE", clientDiffers: true},
		"one that adds nothing":      {files: files{"./clouds.yaml": plain, "~/secure.yaml": secret}},

		"%(project_id)s":          {files: home(labIs(whole, one, "block_storage_endpoint_override: '$URL/own/v3/%(project_id)s'")), want: place{Cinder: "$URL/own/v3/$IDA"}},
		"in a variable":           {env: openrc("COMPUTE_ENDPOINT_OVERRIDE=$URL/own/v2.1/%(project_id)s"), want: place{Nova: "$URL/own/v2.1/$IDA"}},
		"of the region's project": {files: home(labIs(whole, toB, "compute_endpoint: '$URL/{region_name}/v2.1/%(project_id)s'")), region: "RegionTwo", want: place{Region: "RegionTwo", Project: "$IDB", Nova: "$URL/RegionTwo/v2.1/$IDB"}},
		"%(user_id)s and %%":      {files: home(labIs(whole, one, "network_endpoint_override: '$URL/a%%20b/%(user_id)s'")), want: place{Neutron: "$URL/a%20b/admin"}},
		"another mark":            {files: home(labIs(whole, one, "compute_endpoint_override: '$URL/v2.1/%(project_name)s'")), refusal: "holds %(project_name)s"},
		"a setting as a mark":     {files: home(labIs(auth("auth_url: '{site}/v3'", admin, domains, inA), one, "site: '$URL'"))},
		"a mark without setting":  {files: home(labIs(auth("auth_url: '$URL/{site}/v3'", admin, domains, inA), one)), refusal: "holds {site}"},
		"a secret as a mark":      {files: home(labIs(whole, one, "compute_endpoint_override: '$URL/{password}'")), refusal: "holds {password}"},

		"a variable's password":    {files: home(labIs(noSecret, one)), env: vars("PASSWORD=$PASSWORD"), byCommand: true},
		"a variable's Keystone":    {files: home(labIs(noURL, one)), env: vars("AUTH_URL=$URL/v3"), byCommand: true},
		"a variable's project":     {files: home(labIs(auth(keystone, admin, domains), one)), env: vars("PROJECT_NAME=$B"), byCommand: true, want: b},
		"an entry's project stays": {files: home(plain), env: vars("PROJECT_NAME=$B"), byCommand: true},
		"a variable's domain":      {files: home(labIs(auth(keystone, admin, inA, "user_domain_name: Default"), one)), env: vars("PROJECT_DOMAIN_NAME=Other"), byCommand: true, refusal: "401"},
		"a variable's user domain": {files: home(labIs(auth(keystone, admin, inA, "project_domain_name: Default"), one)), env: vars("USER_DOMAIN_NAME=Other"), byCommand: true, refusal: "401"},
		"Keystone without /v3":     {files: home(labIs(whole)), env: vars("AUTH_URL=$URL", "REGION_NAME=RegionTwo", "INTERFACE=internal"), byCommand: true, want: place{Region: "RegionTwo", via: "internal"}},
		"a variable's trust":       {files: home(plain), env: vars("TRUST_ID=abc"), byCommand: true, refusal: "OS_TRUST_ID"},
		"another Keystone's cloud": {files: home(plain), env: vars("SERVICE_PROVIDER=far"), refusal: "OS_SERVICE_PROVIDER", clientDiffers: true},

		"a token":              {files: home(labIs(auth(keystone, "auth_token: '$TOKEN'", "project_id: $IDA"), one, "auth_type: token")), want: member},
		"a token for an entry": {files: home(labIs(auth(keystone, "project_id: $IDA"), one, "auth_type: password")), env: vars("AUTH_TYPE=token", "TOKEN=$TOKEN"), byCommand: true, want: member},
		"a misspelt auth type": {env: openrc("AUTH_TYPE=pasword", "TOKEN=$TOKEN"), refusal: `"pasword" is not supported`},
	}
}

// tokenSetups have no counterpart, since the client would go to the identity provider,
// or stumble on the token.
func tokenSetups() map[string]setup {
	member := place{User: "$MEMBER"}
	federated := labIs(auth(keystone, admin, domains, inA, "identity_provider: sso, protocol: openid"), one, "auth_type: v3oidcpassword")
	return map[string]setup{
		"an OIDC openrc":      {env: openrc("AUTH_TYPE=v3oidcpassword", "TOKEN=$TOKEN"), want: member},
		"a SAML openrc":       {env: openrc("AUTH_TYPE=v3samlpassword", "TOKEN=$TOKEN"), want: member},
		"a password over it":  {env: openrc("AUTH_TYPE=password", "TOKEN=$TOKEN")},
		"an OIDC entry":       {files: home(federated), env: vars("TOKEN=$TOKEN"), want: member},
		"without its token":   {files: home(federated), refusal: "OS_TOKEN"},
		"another cloud's":     {files: home(federated), env: vars("TOKEN=$TOKEN", "AUTH_URL=http://127.0.0.1:2"), refusal: "OS_TOKEN"},
		"a token by Keystone": {env: openrc("AUTH_TYPE=admin_token", "TOKEN=$TOKEN"), refusal: `"admin_token" is not supported`},
		"a token's endpoint":  {env: openrc("PASSWORD=", "TOKEN=$TOKEN", "ENDPOINT=$URL/own"), refusal: "OS_ENDPOINT"},
	}
}
