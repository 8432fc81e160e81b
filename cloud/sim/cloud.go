package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

// Cloud is one simulated project or account. It is safe for concurrent use,
// from an Intercept callback too.
type Cloud struct {
	// The Cloud's own Add, Get, Update and the like are those of its first region.
	*firstRegion
	opts    Options
	account string
	// neighbour is the project that owns what AddForeign adds.
	neighbour string
	regions   []*Region
	face      face

	// mu guards the rest, the regions and the face. It is never held across
	// a wait or a call to intercept.
	mu sync.Mutex
	// projects holds the names of those that Region.Project has made, by id.
	projects  map[string]string
	calls     []Call
	changes   []Change
	intercept func(Call) Fault
	listings  map[string]Listing
	// onlooking means that the request in hand is the Onlooker's.
	onlooking bool
}

type firstRegion = Region

// New returns an empty cloud. It panics if Options.Cloud names no known one.
func New(opts Options) *Cloud {
	c := &Cloud{opts: opts.withDefaults(), projects: map[string]string{}, listings: map[string]Listing{}}
	random := rand.New(rand.NewPCG(opts.Seed, 0))
	newAccount := func() string {
		if c.isEC2() {
			return fmt.Sprint(1e11 + random.Int64N(9e11))
		}
		if c.isLXD() {
			return fmt.Sprintf("%012x", random.Uint64()>>16)
		}
		return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
	}
	c.account, c.neighbour = newAccount(), newAccount()
	for i, name := range c.opts.Regions {
		c.regions = append(c.regions, newRegion(c, name, uint64(i)+1))
	}
	c.firstRegion = c.regions[0]
	switch c.opts.Cloud {
	case "openstack":
		c.face = newOpenStack(c)
	case "ec2":
		c.face = newEC2(c)
	case "lxd":
		c.face = &lxd{cloud: c}
	case "kubernetes":
		c.face = newCluster(c)
	default:
		panic(fmt.Sprintf("sim: unknown cloud %q", c.opts.Cloud))
	}
	return c
}

func (c *Cloud) isEC2() bool { return c.opts.Cloud == "ec2" }

func (c *Cloud) isLXD() bool { return c.opts.Cloud == "lxd" }

// Name is "openstack", "ec2", "lxd" or "kubernetes".
func (c *Cloud) Name() string { return c.opts.Cloud }

// Account is the id of the project or account.
func (c *Cloud) Account() string { return c.account }

// Env is the environment that points a client at the first region, when the
// cloud is served at baseURL. With Transport, any URL will do. LXD is served on
// the socket unix.socket in a folder, and its baseURL is that folder.
func (c *Cloud) Env(baseURL string) map[string]string {
	baseURL = strings.TrimSuffix(baseURL, "/")
	if c.isLXD() {
		return map[string]string{"LXD_DIR": baseURL, "REAPER_CLOUD": "lxd"}
	}
	if c.Cluster() != nil {
		return map[string]string{"REAPER_CLOUD": "kubernetes"} // see Cluster.Kubeconfig
	}
	if !c.isEC2() {
		return map[string]string{
			"OS_AUTH_URL":             baseURL + "/identity/v3",
			"OS_IDENTITY_API_VERSION": "3",
			"OS_USERNAME":             userName,
			"OS_PASSWORD":             c.opts.Password,
			"OS_PROJECT_NAME":         projectName,
			"OS_USER_DOMAIN_NAME":     domainName,
			"OS_PROJECT_DOMAIN_NAME":  domainName,
			"OS_REGION_NAME":          c.regions[0].name,
		}
	}
	env := map[string]string{
		"AWS_ENDPOINT_URL":          baseURL,
		"AWS_ACCESS_KEY_ID":         accessKey,
		"AWS_SECRET_ACCESS_KEY":     c.opts.Password,
		"AWS_REGION":                c.regions[0].name,
		"AWS_EC2_METADATA_DISABLED": "true",
	}
	if c.opts.Token != "" {
		env["AWS_SESSION_TOKEN"] = c.opts.Token
	}
	return env
}

const (
	userName    = "demo"
	projectName = "demo"
	domainName  = "Default"
	accessKey   = "SIMULATEDACCESSKEYID"
)

// Region returns the named region, or nil if Options.Regions lacks it.
func (c *Cloud) Region(name string) *Region {
	if i := slices.Index(c.opts.Regions, name); i >= 0 {
		return c.regions[i]
	}
	return nil
}

// Intercept has f called before each request, to choose its fault. Requests
// may call it concurrently. It replaces any earlier f; nil ends all faults.
func (c *Cloud) Intercept(f func(Call) Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = f
}

// Calls returns every request so far, in order of arrival.
func (c *Cloud) Calls() []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// Changes returns all that requests have done to resources, in every region.
func (c *Cloud) Changes() []Change {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.regions {
		r.catchUp()
	}
	return slices.Clone(c.changes)
}
