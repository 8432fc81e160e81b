package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

const lxdName = "lxd"

// On LXD a copy keeps its original's keys, and an id is a name that can be reused.
// So neither a key nor a record proves anything alone. Its regions are projects.
type lxd struct{ usual }

var (
	lxdNames = map[cloud.Kind]*regexp.Regexp{cloud.Instance: form(`juju-<digits>-<n>`), cloud.Volume: form(`juju-<digits>-filesystem-[0-9]+`)}

	profileStem   = form(`juju-<model>`)
	newStem       = form(`juju-<model>-<digits>`)
	charmEnding   = regexp.MustCompile(`^-[a-z][a-z0-9]*(?:-[a-z0-9]*[a-z][a-z0-9]*)*-[0-9]{1,5}$`)
	holdsSixOfHex = regexp.MustCompile(`-[0-9a-f]{6}-`)
)

func (lxd) fullName(*cloud.Resource) Name { return Name{} }

func (lxd) hosts(m *Model, project string) bool { return cmp.Or(m.Project(), project) == project }

func (lxd) traits() Traits {
	return Traits{RegionFlag: "--lxd-project", Projects: true, Filesystems: true}
}

func (lxd) spansProjects(m *Model) bool {
	first := m.Proven[0]
	hasAll := func(project string) bool {
		return !slices.ContainsFunc(m.Proven, func(r *Resource) bool { return !r.isIn(project) })
	}
	return !hasAll(first.Region.Place.Region) && !slices.ContainsFunc(first.SharedWith, hasAll)
}

// Volumes have no date before 5.21. They alone get the resource-tags, and no migration retags them.
func (c lxd) dates(kind cloud.Kind) bool   { return kind != cloud.Volume && c.usual.dates(kind) }
func (lxd) showsTags(kind cloud.Kind) bool { return kind == cloud.Volume }
func (lxd) retags(kind cloud.Kind) bool    { return kind != cloud.Volume }

// signature holds a key to the name that Juju would have given.
func (lxd) signature(r *cloud.Resource) Signature {
	signature := readSignature(r, Name{})
	name, named := read(lxdNames[r.Kind], r.Name)
	if signature == (Signature{}) && named && r.Kind == cloud.Volume {
		return Signature{Unownable: true, Released: true} // a release removes the keys, and leaves the name
	}
	if !named || !strings.HasSuffix(signature.Model, name.UUID) || !isNumberedAsTagged(r, name) {
		return signature.unlessCopy("Juju would not give it that name, so it was copied or renamed")
	}
	return signature.unlessCopy(signOfCopy(r))
}

func isNumberedAsTagged(r *cloud.Resource, name Name) bool {
	if r.Kind != cloud.Instance {
		return true
	}
	if _, tagged := r.Tags[TagMachine]; tagged {
		machine, _ := machineTag(r)
		return machine.Machine == name.Machine
	}
	// The one that bootstrap made has no such tag.
	return !runsController(r) || name.Machine == "0"
}

func (lxd) shortNames(r *cloud.Resource) []Name {
	if r.Kind == cloud.Profile {
		return profileNames(r.Name)
	}
	return readAll([]*regexp.Regexp{lxdNames[r.Kind]}, r.Name)
}

// profileNames returns the readings of juju-MODEL[-DIGITS][-APP-REVISION]. Juju adds the digits from 3.6.11.
func profileNames(text string) (readings []Name) {
	for end := range len(text) + 1 {
		stem, ending := text[:end], text[end:]
		if ending != "" && (ending[0] != '-' || !charmEnding.MatchString(ending)) {
			continue
		}
		if name, ok := read(newStem, stem); ok {
			name.Leading = true
			readings = append(readings, name)
		}
		// Digits in the ending would be a namesake's.
		if name, ok := read(profileStem, stem); ok && !holdsSixOfHex.MatchString(ending) {
			readings = append(readings, name)
		}
	}
	return readings
}

// knownByID trusts a name only where the model's key is there too, and its controller lists it
// now: a volume that was imported under its own name, or a container that was restored.
func (lxd) knownByID(r *Resource) bool {
	m := r.RecordedBy
	if m == nil || !m.Listed || r.Signature.CopyOf != m.UUID {
		return false
	}
	return r.Kind == cloud.Volume || r.CopySign != ""
}

func (lxd) claim(f *Facts, region *Region) {
	disownVolumesInOtherPools(region)
	doubtNamesakeVolumes(region)
	judgeReturned(f, region)
	doubtVolumesBesideCopies(f, region)
	claimProfiles(f, region)
}

// disownVolumesInOtherPools goes by the record, since a copy in another pool keeps both name and keys.
func disownVolumesInOtherPools(region *Region) {
	for _, r := range list.Filter(region.Resources, (*Resource).restsOnSignature) {
		if r.Kind != cloud.Volume || r.Owner.Record == nil {
			continue
		}
		hasItsName := func(recorded plan.RecordedVolume) bool { return strings.HasSuffix(recorded.ProviderID, ":"+r.Name) }
		if !r.Owner.records(r.Ref()) && slices.ContainsFunc(r.Owner.Record.Volumes, hasItsName) {
			r.disown(r.Owner, "the model's volume of that name is in another pool, so this is a copy")
		}
	}
}

// doubtNamesakeVolumes keeps both of two such volumes where no record tells. Were the
// likelier one deleted, the next run would take the other for the original.
func doubtNamesakeVolumes(region *Region) {
	type original struct {
		owner *Model
		name  string
	}
	volumes := list.Filter(region.Resources, func(r *Resource) bool { return r.Kind == cloud.Volume })
	count := map[original]int{}
	for _, r := range volumes {
		count[original{r.Owner, r.Name}]++
	}
	for _, r := range list.Filter(volumes, (*Resource).restsOnSignature) {
		if count[original{r.Owner, r.Name}] > 1 {
			r.Doubt = "another pool has a volume of the same name and keys, and nothing tells which is the copy: rename the copy"
		}
	}
}

// doubtVolumesBesideCopies keeps the volumes of a model that has only copies of containers
// in their project. A volume's copy shows no sign, and is likely to have come with those.
func doubtVolumesBesideCopies(f *Facts, region *Region) {
	copies, own := map[*Model][]*Resource{}, map[*Model][]*Resource{}
	for _, r := range list.Filter(f.Resources, (*Resource).IsInstance) {
		copies[r.Formerly] = append(copies[r.Formerly], r)
		own[r.Owner] = append(own[r.Owner], r)
	}
	deleted := map[string][]plan.Place{}
	for _, item := range f.deletedInstances() {
		deleted[item.ModelUUID] = append(deleted[item.ModelUUID], item.Place)
	}
	for _, r := range list.Filter(region.Resources, (*Resource).restsOnSignature) {
		isBeside := func(other *Resource) bool { return r.isAt(other.Region.Place) }
		copied := list.First(copies[r.Owner], isBeside)
		if r.Kind != cloud.Volume || copied == nil {
			continue
		}
		hasOwn := slices.ContainsFunc(own[r.Owner], isBeside)
		hadOwn := slices.ContainsFunc(deleted[r.Owner.UUID], r.isAt)
		if !hasOwn && !hadOwn {
			r.Doubt = "the model has no container in this project but a copy, " + copied.ID + ", so this may be a copy too" + cureForDoubt
		}
	}
}

func (r *Resource) isAt(place plan.Place) bool {
	return r.Region.Place.Account == place.Account && r.isIn(place.Region)
}

// judgeReturned is for what reaper has confirmed gone before, since a copy or an export keeps its name and keys.
// In another project it is a copy. In the same one someone has brought it back, and only a kill takes it.
func judgeReturned(f *Facts, region *Region) {
	type identity struct {
		model, name string
		kind        cloud.Kind
	}
	gone := map[identity][]plan.Item{}
	for _, item := range f.Memory.Gone {
		id := identity{item.ModelUUID, item.Name, item.Kind}
		gone[id] = append(gone[id], item)
	}
	for _, r := range list.Filter(region.Resources, func(r *Resource) bool { return r.Owner != nil }) {
		if f.Underway && f.wasPlanned(r) {
			continue // this very run deleted it, and a listing lags
		}
		for _, item := range gone[identity{r.Owner.UUID, r.Name, r.Kind}] {
			if !r.isAt(item.Place) && r.RecordedBy != r.Owner {
				r.disown(r.Owner, "reaper has deleted the model's own from project "+item.Region+", so this is a copy")
				break
			}
			// Juju launches a pending machine again under the same name.
			relaunched := r.IsInstance() && item.Key() == r.Key() && r.Created.After(item.Created)
			if !relaunched && f.Purpose.Sweeps() {
				r.Doubt = "reaper has deleted this before, so someone has brought it back; " + r.Owner.Command("kill", r.Owner.UUID) + " deletes it again"
			}
		}
	}
}

// claimProfiles gives each model the profiles that have its exact names, which takes both its
// name and its UUID. The digits alone are too little to delete by, and enough to protect.
func claimProfiles(f *Facts, region *Region) {
	byDigits := map[string][]*Model{}
	for _, m := range f.Models {
		byDigits[firstDigits(m.UUID)] = append(byDigits[firstDigits(m.UUID)], m)
	}
	for _, r := range list.Filter(region.Resources, func(r *Resource) bool { return r.Kind == cloud.Profile }) {
		for _, name := range list.Filter(r.ShortNames(), func(name Name) bool { return name.Leading }) {
			for _, m := range byDigits[name.UUID] {
				// Without its controller, a model's name is lost with its last container. A hold or a mark tells whose profile this is.
				namesModel := func(value string) bool { return fields(value)["model"] == m.UUID }
				if m.Name == "" && slices.ContainsFunc(stateOf(r.Resource), namesModel) {
					m.learnName(name.Model, fromJournal)
				}
				tag, tagged := r.Tags[TagModel]
				isAnothers := tagged && tag != m.UUID
				if m.Name == "" {
					m.aliases = list.AppendNew(m.aliases, name.Model)
				} else if m.Name == name.Model && m.mayHave(r) && !isAnothers {
					claimProfile(f, r, m)
				}
			}
		}
	}
}

// claimProfile asks more of a charm's profile than its name, since a copy called "…-backup-2" has such
// a name too. One of the model's containers must use it, or have done so when a run set out to delete it.
func claimProfile(f *Facts, r *Resource, m *Model) {
	r.Ownership = Ownership{Owner: m, Evidence: plan.EvidenceName}
	isCharms := r.Name != "juju-"+m.Name+"-"+firstDigits(m.UUID)
	used := slices.ContainsFunc(r.Users(), func(user *Resource) bool { return user.Owner == m })
	if isCharms && !used && !f.wasPlanned(r) {
		r.Ownership = Ownership{}
	}
}

// isTaggable adds the model's own profile, which outlives its containers. A charm's is replaced with the charm.
func (c lxd) isTaggable(r *Resource, m *Model) bool {
	if r.Kind != cloud.Profile {
		return c.usual.isTaggable(r, m)
	}
	return r.Proven() && strings.HasSuffix(r.Name, "-"+firstDigits(m.UUID))
}

// isThereFromTheStart counts on the profile, since even the first container loses its keys when it is restored.
func (lxd) isThereFromTheStart(r *Resource, _ *Model) bool {
	return r.Region.Unread[cloud.Profile] == nil || r.Kind == cloud.Profile
}

// teardown works in the model's project. It takes instances and unused profiles by the
// start of their names, whatever their keys, and volumes by their key, whatever their names.
func (lxd) teardown(m *Model, resources []*Resource) []*Resource {
	taken := map[*Resource]bool{}
	for _, r := range list.Filter(resources, m.mayHave) {
		switch r.Kind {
		case cloud.Instance:
			taken[r] = strings.HasPrefix(r.Name, "juju-"+lastDigits(m.UUID)+"-") || m.recordsOrDid(r.Ref())
		case cloud.Profile:
			inUse := slices.ContainsFunc(r.Users(), func(user *Resource) bool { return slices.Contains(resources, user) && !taken[user] })
			named := Glob("juju-"+cmp.Or(m.Name, "*")+"-"+firstDigits(m.UUID)+"*", r.Name)
			taken[r] = named && !inUse && r.Manager == ""
		default:
			taken[r] = jujuKnows(m, r)
		}
	}
	return list.Filter(resources, func(r *Resource) bool { return taken[r] })
}
