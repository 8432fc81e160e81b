package plan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	shopUUID = "3f6a9c10-5d2e-4b87-9a43-71c0e8a4b2d6"
	labUUID  = "7c1e4a52-93b6-4d08-a1f7-5e2c8b90d3a4"
)

func TestModelRefs(t *testing.T) {
	for arg, want := range map[string]ModelRef{
		"shop":                    {Name: "shop"},
		"lab:shop":                {Controller: "lab", Name: "shop"},
		"lab:bob@example.com/s-1": {Controller: "lab", Owner: "bob@example.com", Name: "s-1"},
		"zaza-[0-9]*":             {Name: "zaza-[0-9]*"},
		strings.ToUpper(shopUUID): {UUID: shopUUID},
		"lab:" + shopUUID:         {Controller: "lab", UUID: shopUUID},
	} {
		got, err := ParseModelRef(arg)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: %v %s", arg, err, diff)
		}
	}
	for _, arg := range []string{"", " ", "lab:", ":shop", "/shop", "admin/", "Shop", "a b", "shop[", "a:b:c", "a/b/c", "-x", "shop\n"} {
		if ref, err := ParseModelRef(arg); err == nil {
			t.Errorf("%q was read as %+v", arg, ref)
		}
	}
}

func FuzzModelRef(f *testing.F) {
	for _, arg := range []string{"lab:admin/shop", "zaza-*", shopUUID, "[", ""} {
		f.Add(arg)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		ref, err := ParseModelRef(arg)
		if err != nil {
			return
		}
		again, err := ParseModelRef(ref.String())
		if err != nil || again != ref || (ref.Name == "") == (ref.UUID == "") {
			t.Errorf("%q is %+v, and then %+v, %v", arg, ref, again, err)
		}
	})
}
