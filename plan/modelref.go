package plan

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
)

var (
	modelGlobForm = regexp.MustCompile(`^[a-z0-9*?\[\]^-]+$`)
	modelNameForm = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)
	qualifierForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+@-]*$`)
	ownerForm     = regexp.MustCompile(`^[A-Za-z0-9*?][A-Za-z0-9._+@*?-]*$`)
)

// ModelRef is a MODEL argument: a UUID, a name or a glob over names.
type ModelRef struct {
	Controller string
	Owner      string
	// Exactly one of Name and UUID is set.
	Name string
	UUID string
}

// ParseModelRef reads a UUID or [controller:][owner/]name, where owner and name may be globs.
func ParseModelRef(arg string) (ModelRef, error) {
	if strings.TrimSpace(arg) == "" {
		return ModelRef{}, errors.New("a model argument is empty: give a name, a glob or a UUID (is a variable unset?)")
	}
	malformed := fmt.Errorf("%q is not a model: use a UUID or [controller:][owner/]name, "+
		"where the name has lower-case letters, digits and hyphens, or is a glob", arg)
	var ref ModelRef
	rest := arg
	for _, part := range []struct {
		separator string
		form      *regexp.Regexp
		field     *string
	}{{":", qualifierForm, &ref.Controller}, {"/", ownerForm, &ref.Owner}} {
		if before, after, found := strings.Cut(rest, part.separator); found {
			if !part.form.MatchString(before) {
				return ModelRef{}, malformed
			}
			*part.field, rest = before, after
		}
	}
	if id := strings.ToLower(rest); IsUUID(id) && ref.Owner == "" {
		ref.UUID = id
		return ref, nil
	}
	ref.Name = rest
	if !ref.IsGlob() {
		if !IsModelName(rest) {
			return ModelRef{}, malformed
		}
		return ref, nil
	}
	if _, err := path.Match(rest, ""); err != nil || !modelGlobForm.MatchString(rest) {
		return ModelRef{}, malformed
	}
	return ref, nil
}

// IsGlob reports whether the reference can mean several models.
func (r ModelRef) IsGlob() bool { return strings.ContainsAny(r.Owner+r.Name, "*?[") }

func (r ModelRef) String() string {
	s := r.Name + r.UUID
	if r.Owner != "" {
		s = r.Owner + "/" + s
	}
	if r.Controller != "" {
		s = r.Controller + ":" + s
	}
	return s
}

// IsModelName reports whether Juju would take s as a model's name.
func IsModelName(s string) bool { return modelNameForm.MatchString(s) }

// IsUUID reports whether s is a UUID in Juju's spelling: lower case, with hyphens.
func IsUUID(s string) bool {
	if len(s) != 36 || strings.Count(s, "-") != 4 {
		return false
	}
	hyphensInPlace := s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-'
	return hyphensInPlace && strings.Trim(s, "0123456789abcdef-") == ""
}
