package openstack

import (
	"strings"
	"testing"
)

func FuzzParseClouds(f *testing.F) {
	for _, seed := range []string{
		"clouds:\n  a: &a\n    auth: {password: 007}\n    regions: [x, {name: y, values: {auth: CANARY}}]\n  b:\n    <<: *a\n",
		"clouds: {a: {auth: *CANARY}}", "clouds: {a: {auth: CANARY}}", "clouds: &c {a: *c}", "clouds: {a: {CANARY: 1, CANARY: 2}}",
		"clouds: {a: &a {auth: *a, regions: [*a]}, b: }", "\xff\xfec\x00l\x00", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parseClouds(data)
		errs := []error{err}
		for name, node := range file.Clouds {
			e, err := readEntry(node)
			if errs = append(errs, err); err == nil && e.settings == nil {
				t.Errorf("entry %q cannot take secure.yaml's values", name)
			}
		}
		for _, err := range errs {
			if err != nil && strings.Contains(err.Error(), "CANARY") {
				t.Errorf("the error quotes the file: %v", err)
			}
		}
	})
}
