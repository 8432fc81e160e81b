package plan

// verdict is what happens to a model or a resource. The zero verdict keeps.
type verdict struct {
	action Action
	reason Reason
	detail string
	steps  []Step
	// notice is the step, if any, that a sweep takes on a model's mark.
	notice Op
}

func keep(reason Reason, detail string) verdict {
	return verdict{action: Keep, reason: reason, detail: detail}
}

func take(reason Reason, detail string) verdict {
	return verdict{action: Delete, reason: reason, detail: detail}
}
