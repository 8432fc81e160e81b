package cloudtest

// leniency is a way in which moto differs from EC2. The suite skips the check
// concerned on moto, and makes it on every other stage.
type leniency string

// Every difference of moto's that the suite excuses.
const (
	deletesGroupInUse   leniency = "deletes a group that an interface uses"
	deletesNamedGroup   leniency = "deletes a group that another group's rule names"
	deletesAttachedPort leniency = "deletes an interface that is attached"
	keepsAssociation    leniency = "keeps an address associated with an interface that is deleted"
	makesNoInterfaces   leniency = "makes no interfaces for a balancer"
	ignoresProtection   leniency = "deletes a balancer that has deletion protection"
	tellsNoCPUs         leniency = "gives no CpuOptions, so an instance has no vCPUs"
)

func (s *scene) excused(difference leniency) bool {
	_, onMoto := s.stage.(*motoLab)
	if onMoto {
		s.t.Logf("not checked: moto %s", difference)
	}
	return onMoto
}
