package plan

import "github.com/juju-reaper/reaper/plan/internal/rules"

// RegionFlag returns the flag that takes the place's Region.
func (p Place) RegionFlag() string {
	if rules.Cloud(p.Cloud).Projects {
		return "--lxd-project"
	}
	return "--region"
}

// ReusesIDs reports whether an id there is a name, which a new resource may take.
func (p Place) ReusesIDs() bool { return rules.Cloud(p.Cloud).ReusedIDs }
