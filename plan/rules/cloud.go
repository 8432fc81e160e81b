package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

// Cloud is how Juju, and the workloads that it deploys, behave on one type of cloud.
// Each has a file of its own, which embeds usual and says where it differs.
type Cloud interface {
	// signature reads what a resource's own tag or name proves. A copy proves nothing.
	signature(r *cloud.Resource) Signature
	// fullName reads a name that holds a model's whole UUID, and shortNames those that only suggest one.
	fullName(r *cloud.Resource) Name
	shortNames(r *cloud.Resource) []Name
	// knownByID reports whether a record or a memory of r's id is about r itself.
	knownByID(r *Resource) bool
	// claim gives a region's resources the owners, and the doubts, that only this cloud knows of.
	claim(f *Facts, region *Region)

	// hosts reports whether a model's record puts it in a region, as far as it tells.
	hosts(m *Model, region string) bool
	// spansProjects reports whether no one project has all that seems to be m's, so that some must be a copy.
	spansProjects(m *Model) bool
	traits() Traits

	// dates reports whether a kind has a date.
	dates(kind cloud.Kind) bool
	// showsTags reports whether Juju writes a model's resource-tags on a kind.
	showsTags(kind cloud.Kind) bool
	// retags reports whether a migration renews the controller's tag on a kind.
	retags(kind cloud.Kind) bool
	// isTaggable reports whether m's holds and marks are kept on r, one of its resources.
	isTaggable(r *Resource, m *Model) bool
	// isThereFromTheStart reports whether r would bear any hold that m has. What came later may not.
	isThereFromTheStart(r *Resource, m *Model) bool

	// teardown returns those of a region's resources that Juju's own destroy of m could delete.
	teardown(m *Model, resources []*Resource) []*Resource
	// cluesOn and cluesTo spare teardown a pass over the whole region for each model. All that
	// it goes by in a resource's own name or tags must give that and the model a clue in common.
	cluesOn(r *Resource) []string
	cluesTo(m *Model) []string

	clusterRules
}

// clouds has each type of cloud, under Juju's name for it.
var clouds = map[string]Cloud{openStackName: openStack{}, ec2Name: ec2{}, lxdName: lxd{}, kubernetesName: kubernetes{}}

// Knows reports whether reaper can look at a type of cloud.
func Knows(name string) bool { return clouds[name] != nil }

// Traits are what the rest of reaper must know of a type of cloud.
type Traits struct {
	// RegionFlag is the flag that chooses a region.
	RegionFlag string
	// UniqueIDs means that an id never comes to mean another resource.
	UniqueIDs bool
	// Projects means that a model's config names its region.
	Projects bool
	// Filesystems means that Juju records the cloud's volumes as filesystems.
	Filesystems bool
	// Pods means that it is a cluster, which has no machines, and which those of another cloud may run.
	Pods bool
}

// TraitsOf returns zero for a type that reaper does not know.
func TraitsOf(name string) Traits {
	if !Knows(name) {
		return Traits{}
	}
	return clouds[name].traits()
}

// usual is what most clouds have in common. It leaves out what none can do without.
type usual struct{ noClusters }

func (usual) shortNames(r *cloud.Resource) []Name { return readAll(shortForms[r.Kind], r.Name) }
func (usual) knownByID(*Resource) bool            { return true }
func (usual) spansProjects(*Model) bool           { return false }
func (usual) traits() Traits                      { return Traits{RegionFlag: "--region", UniqueIDs: true} }
func (usual) dates(kind cloud.Kind) bool          { return !kinds[kind].mayLackDate }
func (usual) retags(cloud.Kind) bool              { return true }

func (usual) hosts(m *Model, region string) bool {
	return m.Record.Region == "" || region == "" || strings.EqualFold(m.Record.Region, region)
}

func (usual) isTaggable(r *Resource, m *Model) bool {
	return kinds[r.Kind].taggable && r.Signature.Model == m.UUID
}

// isThereFromTheStart counts on the groups and, where those cannot be listed, on a first machine that takes tags.
func (usual) isThereFromTheStart(r *Resource, m *Model) bool {
	if r.Region.Unread[cloud.SecurityGroup] == nil || r.Kind == cloud.SecurityGroup {
		return true
	}
	return r.IsInstance() && r.State == cloud.Ready && m.MachineOf(r) == "0"
}

// cluesOn goes by six digits of a UUID, which is the least that a signature or a name of Juju's has.
func (usual) cluesOn(r *Resource) []string {
	clues := []string{firstDigits(r.Signature.Model), firstDigits(r.Signature.CopyOf)}
	if strings.HasPrefix(r.Name, "juju-") {
		clues = append(clues, list.Map(strings.Split(r.Name, "-"), firstDigits)...)
	}
	return clues
}

func (usual) cluesTo(m *Model) []string { return []string{firstDigits(m.UUID), lastDigits(m.UUID)} }

func readFullName(forms map[cloud.Kind]*regexp.Regexp, r *cloud.Resource) Name {
	name, _ := read(forms[r.Kind], r.Name)
	return name
}

// jujuKnows reports whether Juju would take r for m's, by its record or by a signature, even a copied one.
func jujuKnows(m *Model, r *Resource) bool {
	if kinds[r.Kind].jujuSpares {
		return false
	}
	return m.recordsOrDid(r.Ref()) || r.Signature.Model == m.UUID || r.Signature.CopyOf == m.UUID
}

// isOlderThan reports whether m's controller is from before a release. An unknown version is old.
func (m *Model) isOlderThan(major, minor, patch int) bool {
	var controller plan.Controller
	if m.Controller != nil {
		controller = *m.Controller
	}
	its := make([]int, 3)
	_, _ = fmt.Sscanf(controller.Version, "%d.%d.%d", &its[0], &its[1], &its[2]) // what cannot be read stays 0
	return slices.Compare(its, []int{major, minor, patch}) < 0
}
