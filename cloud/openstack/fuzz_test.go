package openstack

import (
	"regexp"
	"testing"
)

func FuzzParseClouds(f *testing.F) {
	for _, seed := range []string{
		"clouds:\n  a: &a\n    auth: {password: 007}\n    regions: [x, {name: y}]\n  b:\n    <<: *a\n",
		"clouds: {a: {auth: *secret}}", "clouds: {a: {auth: secret}}", "clouds: &c {a: *c}",
		"clouds: {a: &a {auth: *a, regions: [*a]}, b: }", "\xff\xfec\x00l\x00", "",
	} {
		f.Add([]byte(seed))
	}
	fixedWords := regexp.MustCompile(`^(not valid YAML|a key is repeated or misplaced)( near line \d+)?: ` +
		`(save it as UTF-8, indent with spaces, and quote values that hold punctuation|the layout is clouds, then a name, then auth)$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := parseClouds(data)
		if err != nil && !fixedWords.MatchString(err.Error()) {
			t.Errorf("the error may quote the file: %v", err)
		}
		for name, entry := range entries {
			if entry == nil {
				t.Errorf("entry %q cannot take secure.yaml's values", name)
			}
		}
	})
}
