package journal

import (
	"slices"

	"github.com/juju-reaper/reaper/plan"
)

// Worksite is a place in which a run set out to delete something of a controller's models.
type Worksite struct {
	plan.Place
	ControllerUUID string
}

// Worksites returns those of recent runs. The controller may no longer tell of them, and such a run may need finishing.
func Worksites(stateDir string) (sites []Worksite) {
	dir := journalDir(stateDir)
	files, _ := journalFiles(dir) // the survey reports what cannot be read
	eachFile(dir, recent(files), func(journal []byte) error {
		controllers := map[string]string{}
		return eachEntry(journal, func(e Entry) bool {
			if e.Model != nil {
				controllers[e.Model.UUID] = e.Model.ControllerUUID
			}
			if e.Resource == nil || e.Resource.Action != plan.Delete {
				return true
			}
			site := Worksite{Place: e.Resource.Place, ControllerUUID: controllers[e.Resource.ModelUUID]}
			if !slices.Contains(sites, site) {
				sites = append(sites, site)
			}
			return true
		})
	})
	return sites
}
