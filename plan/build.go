package plan

// Build makes the plan. The order of the input does not matter, and the input is not changed.
func Build(in Input) *Document {
	mode, judge := modeOf(in)
	owners := attribute(newRequest(in, mode), index(in.Views))
	chosen := choose(owners)
	compared := compare(chosen)
	rulings := judge(compared)
	verdicts := decide(rulings, !mode.reportOnly)
	juju := planJuju(verdicts)

	doc := NewDocument(in.Purpose, in.Now)
	for _, notes := range []notes{owners.notes, chosen.notes, compared.notes, rulings.notes, verdicts.notes, juju.notes, idlePatterns(owners)} {
		notes.addTo(doc, owners.firstTarget())
	}
	write(doc, order(verdicts), juju)
	return doc
}

// Inquire returns what is still worth asking of the clouds and controllers.
func Inquire(in Input) Questions {
	mode, judge := modeOf(in)
	return questions(decide(judge(compare(choose(attribute(newRequest(in, mode), index(in.Views))))), false))
}

// modeOf alone reads why a plan is made, and returns the way to judge its models.
func modeOf(in Input) (mode, func(*compared) *rulings) {
	m, judge := mode{byPolicy: true}, judgeSweep
	switch in.Purpose {
	case Kill:
		m, judge = mode{requested: true, keptIsLeft: true}, judgeKill
	case Wait:
		m, judge = mode{watchOnly: true, keptIsLeft: true}, judgeWait
	case Sweep:
		m.unattended = true
	case Status:
		m.reportOnly = true
	}
	m.mayGrow, m.underway = !in.Shrink, in.Underway
	return m, judge
}
