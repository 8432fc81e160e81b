package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/juju-reaper/reaper/cloud"
)

// UsersOwn reports whether a port that is bound to an instance has a name of the
// user's own. It is then merely attached: its BoundTo link counts as AttachedTo.
func UsersOwn(cloudName string, port, instance *cloud.Resource) bool {
	model := MarkOf(cloudName, instance).Model
	return port.Name != "" && !namedAfter(port.Name, instance.Name) && MarkOf(cloudName, port) == Mark{} &&
		!slices.ContainsFunc(ShortNames(port.Kind, port.Name), func(name Name) bool { return name.Fits(model, "") })
}

// namedAfter reports whether a name is a server's, alone or with a separator and more.
func namedAfter(name, server string) bool {
	rest, found := strings.CutPrefix(name, server)
	next, _ := utf8.DecodeRuneInString(rest)
	return found && server != "" && !unicode.IsLetter(next) && !unicode.IsDigit(next)
}

// PartOf reports whether r has its owner from an instance that it is linked to.
func PartOf(cloudName string, r, instance *cloud.Resource) bool {
	return linked(r, instance, func(linkType cloud.LinkType) bool {
		return links[linkType].Lends == ByInstance && (linkType != cloud.BoundTo || !UsersOwn(cloudName, r, instance))
	})
}

// MayDieWith reports whether the cloud may delete r together with an instance.
// Nova deletes only the ports that it made: nameless, and after the server.
func MayDieWith(r, instance *cloud.Resource) bool {
	madeBefore := r.Name != "" && !r.Created.IsZero() && r.Created.Before(instance.Created)
	return linked(r, instance, func(linkType cloud.LinkType) bool {
		row := links[linkType]
		return !row.FarMayGo && row.First != Near && row.First != Revoked && (linkType != cloud.BoundTo || !madeBefore)
	})
}

// linked reports whether either end tells of such a link from near to far.
func linked(near, far *cloud.Resource, such func(cloud.LinkType) bool) bool {
	tells := func(from, to *cloud.Resource, reversed bool) bool {
		return slices.ContainsFunc(from.Links, func(link cloud.Link) bool {
			return link.To == to.Ref() && links[link.Type].Reversed == reversed && such(link.Type)
		})
	}
	return tells(near, far, false) || tells(far, near, true)
}

// Teardown is Juju's own destruction of a model. An unknown Version counts as old.
type Teardown struct {
	Cloud, Model, Version string
	// Name and Project are the model's, and Region is where the resources are. They matter on LXD.
	Name, Project, Region string
	// Recorded holds what the model's record lists.
	Recorded map[cloud.Ref]bool
}

// Reach returns those of a region's resources that the teardown could delete:
//   - whatever is recorded, or has the model's mark;
//   - on OpenStack before 3.6, every group with a name like juju-*-<model>*;
//   - on EC2 before 3.0, every instance in the group juju-<model>;
//   - on EC2, every group on an instance that it terminates;
//   - what the cloud's row adds, within the model's project.
func (t Teardown) Reach(resources []*cloud.Resource) map[cloud.Ref]bool {
	var major, minor int
	_, _ = fmt.Sscanf(t.Version, "%d.%d", &major, &minor) // what cannot be read stays 0
	row := clouds[t.Cloud]
	takesNamesakes := !row.sparesNamesakes && (major < 3 || (major == 3 && minor < 6))
	takesMembers := !row.sparesMembers && major < 3

	reach, modelGroups, spared := map[cloud.Ref]bool{}, map[cloud.Ref]bool{}, map[cloud.Ref]bool{}
	groupsOf := map[cloud.Ref][]cloud.Ref{}
	for _, r := range resources {
		namesake := r.Kind == cloud.SecurityGroup && strings.HasPrefix(r.Name, "juju-") && strings.Contains(r.Name, "-"+t.Model)
		mark := MarkOf(t.Cloud, r)
		takesCopy := row.keyedNames == nil || slices.Contains(row.takesCopies, r.Kind)
		tagged := mark.Model == t.Model || (mark.CopyOf == t.Model && takesCopy)
		if !kinds[r.Kind].JujuSpares && (!row.Projects || InProject(r, t.Region, t.Project)) &&
			(t.Recorded[r.Ref()] || tagged || t.takesByName(r) || (namesake && takesNamesakes)) {
			reach[r.Ref()] = true
		} else if r.Kind == cloud.Instance {
			spared[r.Ref()] = true
		}
		if namesake && r.Name == "juju-"+t.Model {
			modelGroups[r.Ref()] = true
		}
		if takesMembers || !row.sparesUsedGroups {
			for _, user := range append(Uses(r), r.Ref()) {
				groupsOf[user] = append(groupsOf[user], r.Linked(cloud.MemberOf)...)
			}
		}
	}
	for _, r := range resources {
		if kinds[r.Kind].JujuSparesUsed && (r.Manager != "" || slices.ContainsFunc(Uses(r), func(user cloud.Ref) bool { return spared[user] })) {
			delete(reach, r.Ref())
		}
		groups := groupsOf[r.Ref()]
		member := takesMembers && slices.ContainsFunc(groups, func(group cloud.Ref) bool { return modelGroups[group] })
		if r.Kind != cloud.Instance || (!member && !reach[r.Ref()]) {
			continue
		}
		reach[r.Ref()] = true
		for _, group := range groups {
			reach[group] = true
		}
	}
	return reach
}

// takesByName reports whether r's name alone has the teardown take it.
func (t Teardown) takesByName(r *cloud.Resource) bool {
	glob := clouds[t.Cloud].takesByName[r.Kind]
	return glob != "" && Glob(strings.NewReplacer("<model>", cmp.Or(t.Name, "*"),
		"<first>", t.Model[:min(len(t.Model), 6)], "<last>", t.Model[max(len(t.Model)-6, 0):]).Replace(glob), r.Name)
}
