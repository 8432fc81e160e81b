package text

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, saved := range []string{"aé", "\ufeffaé", "\xff\xfea\x00\xe9\x00", "\xfe\xff\x00a\x00\xe9"} {
		if got := string(Decode([]byte(saved))); got != "aé" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func TestReadStopsAtItsLimit(t *testing.T) {
	for size, refused := range map[int]bool{1 << 20: false, 1<<20 + 1: true} {
		_, err := Read("stream", strings.NewReader(strings.Repeat("x", size)), 1<<20)
		if strings.Contains(fmt.Sprint(err), "stream is larger than the limit of 1 MiB") != refused {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestExists(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("file", nil, 0o600), os.Symlink("file", "link"), os.Symlink(".", "here"),
		os.Symlink("nowhere", "broken"), os.Symlink("broken", "chain"), os.Symlink("loop", "loop")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"file": "yes", "link": "yes", "here/file": "yes", "absent": "no", "here/absent/a": "no", "file/a": "no", "link/a": "no",
		"broken": "unknown", "broken/a/b": "unknown", "chain/a": "unknown", "loop/a": "unknown",
	} {
		found, err := Exists(path)
		if found != (want == "yes") || (err != nil) != (want == "unknown") {
			t.Errorf("%s: got %t, %v; want %s", path, found, err, want)
		}
	}
}

func keys(n int, indent string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%sk%d:\n", indent, i)
	}
	return b.String()
}

func TestYAMLIsBoundedAndNeverQuoted(t *testing.T) {
	large := "a: &a\n" + keys(maxKeys, " ")
	for input, want := range map[string]string{
		"password: *CANARY":                    "not valid YAML",
		"a: b\npassword: \"CANARY":             "near line 2",
		"password: !CANARY! x":                 "not valid YAML",
		"CANARY: 1\nCANARY: 2":                 "line 2 repeats the key of line 1",
		"a: &CANARY [*CANARY]":                 "aliases",
		strings.Repeat("- ", maxDepth+2) + "x": "too deep",
		strings.Repeat("- a\n", maxItems+1):    "a million",
		"[" + strings.Repeat("a,", maxItems):   "a million",
		keys(maxKeys+1, ""):                    "limit of 5000 keys",
		large + "b: *a\n":                      "<nil>",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 300) + "]": "aliases",
	} {
		_, err := ParseYAML([]byte(input))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "CANARY") {
			t.Errorf("%.30q: got %s, want %s", input, got, want)
		}
	}
}

func TestJSONIsBoundedByItsItems(t *testing.T) {
	for item, refused := range map[string]bool{`{},`: true, `0,0,`: true, `"k":{},"k":{},`: true, `"k":"v","k":"v",`: false, `"\":","\":",`: true, `"k":"a,b,c",`: false} {
		if err := CheckJSON([]byte(strings.Repeat(item, maxJSONItems*6/10))); (err != nil) != refused {
			t.Errorf("%s: %v", item, err)
		}
	}
}
