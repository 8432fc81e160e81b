package plan

import (
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	namePrefix = "juju-"
	uuidLength = 36
	// suffixLength is how many of a UUID's last digits Juju puts in a short name.
	suffixLength = 6
)

// fullName is a name that holds a model's whole UUID, and so proves its owner.
type fullName struct {
	model      string
	controller string // only in OpenStack's groups
	machine    string // only in a machine's group
}

// parseFullName accepts exactly the forms that Juju gives to groups and ports:
//
//	OpenStack group  juju-<controller>-<model>[-<machine>|-global]
//	OpenStack port   juju-<model>-<8 letters or digits>
//	EC2 group        juju-<model>[-<machine>|-global]
func parseFullName(cloudName string, kind cloud.Kind, name string) (fullName, bool) {
	rest, ok := strings.CutPrefix(name, "juju")
	if !ok {
		return fullName{}, false
	}
	var full fullName
	if full.model, rest, ok = cutUUID(rest); !ok {
		return fullName{}, false
	}
	openStack := cloudName == "openstack"
	if kind == cloud.Port && openStack {
		return full, len(rest) == 9 && rest[0] == '-' && onlyOf(rest[1:], "abcdefghijklmnopqrstuvwxyz0123456789")
	}
	if kind != cloud.SecurityGroup {
		return fullName{}, false
	}
	if openStack {
		full.controller = full.model
		if full.model, rest, ok = cutUUID(rest); !ok {
			return fullName{}, false
		}
	}
	if rest == "" || rest == "-global" {
		return full, true
	}
	rest, full.machine, ok = cutNumber(rest)
	return full, ok && rest == ""
}

// reading is one way to understand a short name. Empty fields say nothing.
type reading struct {
	suffix  string // the last digits of the model's UUID
	model   string
	machine string
	// portable marks a name that a volume keeps when another model imports it.
	portable bool
}

// readShortName returns every way that name could be one of Juju's short forms.
// Model names hold hyphens and digits, so there can be several.
func readShortName(kind cloud.Kind, name string) []reading {
	rest, ok := strings.CutPrefix(name, namePrefix)
	if !ok {
		return nil
	}
	switch kind {
	case cloud.Instance:
		return readInstanceName(rest)
	case cloud.Port:
		if rest, ok = strings.CutSuffix(rest, "_ext-port"); ok {
			return readInstanceName(rest)
		}
	case cloud.Volume:
		if rest, ok = strings.CutSuffix(rest, "-root"); ok {
			return readInstanceName(rest)
		}
		return readVolumeName(rest)
	case cloud.SecurityGroup: // Juju 1.x: <model>[-<machine>]
		readings := []reading{{model: rest}}
		if model, machine, numbered := cutNumber(rest); numbered && model != "" {
			readings = append(readings, reading{model: model, machine: machine})
		}
		return readings
	}
	return nil
}

// readInstanceName reads <suffix>-<model>-<n>, <suffix>-<n>, <model>-machine-<n>
// and <UUID>-machine-<n>.
func readInstanceName(s string) []reading {
	stem, machine, ok := cutNumber(s)
	if !ok {
		return nil
	}
	var readings []reading
	if suffix, model, found := cutSuffixDigits(stem); found {
		readings = append(readings, reading{suffix: suffix, model: model, machine: machine})
	}
	if model, found := strings.CutSuffix(stem, "-machine"); found && IsUUID(model) {
		readings = append(readings, reading{suffix: model, machine: machine})
	} else if found && isModelName(model) {
		readings = append(readings, reading{model: model, machine: machine})
	}
	return readings
}

// readVolumeName reads <suffix>-<model>-volume-<n> and <model>-volume-<n>.
func readVolumeName(s string) []reading {
	stem, _, numbered := cutNumber(s)
	stem, isVolume := strings.CutSuffix(stem, "-volume")
	if !numbered || !isVolume || !isModelName(stem) {
		return nil
	}
	if suffix, model, found := cutSuffixDigits(stem); found && model != "" {
		return []reading{{suffix: suffix, model: model}, {model: stem, portable: true}}
	}
	return []reading{{model: stem, portable: true}}
}

// readMachineTag reads the value of juju-machine-id: <model>-machine-<n>.
func readMachineTag(value string) (reading, bool) {
	stem, machine, numbered := cutNumber(value)
	model, found := strings.CutSuffix(stem, "-machine")
	return reading{model: model, machine: machine}, numbered && found && isModelName(model)
}

// cutUUID takes "-<UUID>" from the front of s.
func cutUUID(s string) (uuid, rest string, ok bool) {
	if len(s) <= uuidLength || s[0] != '-' || !IsUUID(s[1:1+uuidLength]) {
		return "", s, false
	}
	return s[1 : 1+uuidLength], s[1+uuidLength:], true
}

// cutNumber takes "-<digits>" from the end of s.
func cutNumber(s string) (rest, number string, ok bool) {
	i := strings.LastIndexByte(s, '-')
	if i < 0 || !onlyOf(s[i+1:], "0123456789") {
		return s, "", false
	}
	return s[:i], s[i+1:], true
}

// cutSuffixDigits reads <suffix>[-<model>].
func cutSuffixDigits(s string) (suffix, model string, ok bool) {
	suffix, model, named := strings.Cut(s, "-")
	return suffix, model, len(suffix) == suffixLength && onlyOf(suffix, hexDigits) && (!named || isModelName(model))
}

const hexDigits = "0123456789abcdef"

// IsUUID reports whether s is a UUID in Juju's spelling: lower case, with hyphens.
func IsUUID(s string) bool {
	return len(s) == uuidLength && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' &&
		strings.Count(s, "-") == 4 && onlyOf(s, hexDigits+"-")
}

func isModelName(s string) bool {
	return onlyOf(s, "abcdefghijklmnopqrstuvwxyz0123456789-") && s[0] != '-'
}

func onlyOf(s, alphabet string) bool { return s != "" && strings.Trim(s, alphabet) == "" }
