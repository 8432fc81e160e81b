package sim

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
)

func TestListingChangesOnlyTheCatalog(t *testing.T) {
	for listing, want := range map[Listing]string{Listed: "RegionOne", Unlisted: "", Miscased: "regionone"} {
		s := newScene(t, Options{})
		s.SetListing("volume", listing)
		var answer struct{ Catalog []catalogEntry }
		if err := json.Unmarshal([]byte(s.os("GET "+s.base+"/identity/v3/auth/catalog", http.StatusOK).body), &answer); err != nil {
			t.Fatal(err)
		}
		regions := map[string]string{}
		for _, entry := range answer.Catalog {
			regions[entry.Name] = entry.Endpoints[0].RegionID
		}
		same(t, "the regions of Nova and Cinder", []string{regions["nova"], regions["cinder"]}, []string{"RegionOne", want})
		s.os("GET volumes/"+s.create(cloud.Volume).ID, http.StatusOK)
	}
}

func TestStringTagsMayRepeatAKey(t *testing.T) {
	s := newScene(t, Options{})
	for collection, kind := range map[string]cloud.Kind{"servers": cloud.Instance, "ports": cloud.Port} {
		ref := s.create(kind)
		s.SetQuirks(ref, Quirks{StringTags: "team=db,team=qa"})
		if body := s.os("GET "+collection+"/"+ref.ID, http.StatusOK).body; !strings.Contains(body, `"tags":["team=db","team=qa"]`) {
			t.Errorf("%s is shown as %s", ref, body)
		}
	}
}
