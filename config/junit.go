package config

import (
	"errors"

	"github.com/spf13/pflag"
)

// JUnit is the format that only a check has.
const JUnit = "junit"

// confineJUnit refuses the flag on anything but a check. From a variable or the
// file it is passed over instead: they serve the teardown too, which must still run.
func confineJUnit(set *pflag.FlagSet, layers ...layer) error {
	if stack(set, layers...).on("check") {
		return nil
	}
	for _, l := range layers {
		switch format := l["format"]; {
		case last(format.words) != JUnit:
		case format.rank == fromFlag:
			return errors.New("--format junit is only for plan --check and status --check: use one of those, or another format")
		default:
			delete(l, "format")
		}
	}
	return nil
}
