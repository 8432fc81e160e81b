package plan

import "fmt"

// Build makes the plan. The order of the input does not matter, and the input is not changed.
func Build(in Input) *Document {
	doc := NewDocument(in.Purpose, in.Now)
	mode, judge := modeOf(in)
	if judge == nil {
		doc.Errors = []Problem{{Detail: fmt.Sprintf("%q is no purpose that reaper knows", in.Purpose)}}
		return doc
	}
	mode.locksRead = true
	owners := attribute(newRequest(in, mode), index(in.Views))
	chosen := choose(owners)
	compared := compare(chosen)
	rulings := judge(compared)
	verdicts := decide(rulings)
	juju := planJuju(verdicts)

	for _, notes := range []notes{owners.notes, chosen.notes, compared.notes, rulings.notes, verdicts.notes, juju.notes, idlePatterns(owners)} {
		notes.addTo(doc, owners.firstTarget())
	}
	write(doc, order(verdicts), juju)
	return doc
}

// Inquire returns what is still worth asking of the clouds and controllers.
func Inquire(in Input) Questions {
	mode, judge := modeOf(in)
	if judge == nil {
		return Questions{}
	}
	return questions(decide(judge(compare(choose(attribute(newRequest(in, mode), index(in.Views)))))))
}

// modeOf alone reads why a plan is made. An unknown purpose has no judge.
func modeOf(in Input) (m mode, judge func(*compared) *rulings) {
	switch in.Purpose {
	case Kill:
		m, judge = mode{requested: true, keptIsLeft: true}, judgeKill
	case Wait:
		m, judge = mode{watchOnly: true, keptIsLeft: true}, judgeWait
	case Holding, Unholding:
		m, judge = mode{watchOnly: true}, judgeHold
	case Sweep:
		m, judge = mode{byPolicy: true, unattended: true}, judgeSweep
	case Status:
		m, judge = mode{byPolicy: true, reportOnly: true}, judgeSweep
	}
	m.mayGrow, m.underway = !in.Shrink, in.Underway
	return m, judge
}
