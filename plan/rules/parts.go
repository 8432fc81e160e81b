package rules

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/juju-reaper/reaper/cloud"
)

// isUsersOwn reports whether a port that is bound to an instance has a name of the
// user's own, or has none and is older than the instance. It is then merely attached:
// its BoundTo link counts as AttachedTo.
func isUsersOwn(c Cloud, port, instance *cloud.Resource) bool {
	if namedAfter(port.Name, instance.Name) || c.signature(port) != (Signature{}) {
		return false
	}
	if port.Name == "" {
		return isOlder(port, instance) // the cloud makes a server's ports after it, and Juju names those that it makes
	}
	model := c.signature(instance).Model
	return !slices.ContainsFunc(c.shortNames(port), func(name Name) bool { return name.Fits(model, "") })
}

// isOlder compares whole seconds, since that is all that some services tell.
func isOlder(r, other *cloud.Resource) bool {
	return !r.Created.IsZero() && r.Created.Unix() < other.Created.Unix()
}

// namedAfter reports whether a name is a server's, alone or with a separator and more.
func namedAfter(name, server string) bool {
	rest, found := strings.CutPrefix(name, server)
	if !found || server == "" {
		return false
	}
	next, _ := utf8.DecodeRuneInString(rest)
	return !unicode.IsLetter(next) && !unicode.IsDigit(next)
}

// isPartOf reports whether a link gives part the owner of parent.
func isPartOf(cloudName string, part, parent *cloud.Resource) bool {
	return isLinked(part, parent, func(linkType cloud.LinkType) bool {
		if linkType == cloud.BoundTo && isUsersOwn(clouds[cloudName], part, parent) {
			return false
		}
		return links[linkType].inherits != ""
	})
}

// MayDieWith reports whether the cloud may delete r together with another resource.
func MayDieWith(r, other *cloud.Resource) bool {
	// The cloud deletes only the ports that it made for a server: nameless at first, and after it.
	// Two services' clocks may differ, so the date alone does not make a port safe.
	madeBefore := r.Name != "" && isOlder(r, other)
	return isLinked(r, other, func(linkType cloud.LinkType) bool {
		if linkType == cloud.BoundTo && madeBefore {
			return false
		}
		if linkType == cloud.ClaimedIn {
			return !r.Retained
		}
		row := links[linkType]
		return !row.farMayGo && row.first != nearEnd && row.first != revoked
	})
}

// isLinked reports whether either end tells of such a link from near to far.
func isLinked(near, far *cloud.Resource, counts func(cloud.LinkType) bool) bool {
	tells := func(from, to *cloud.Resource, reversed bool) bool {
		return slices.ContainsFunc(from.Links, func(link cloud.Link) bool {
			return link.To == to.Ref() && links[link.Type].reversed == reversed && counts(link.Type)
		})
	}
	return tells(near, far, false) || tells(far, near, true)
}

// uses returns what r serves: the far ends without which it may not be deleted.
func uses(r *cloud.Resource) (used []cloud.Ref) {
	for _, link := range r.Links {
		if row := links[link.Type]; !row.nearMayGo && !row.reversed {
			used = append(used, link.To)
		}
	}
	return used
}
