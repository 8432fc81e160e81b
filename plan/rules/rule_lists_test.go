package rules

// ListedRules returns the name of each rule in decide.go, by what it judges.
func ListedRules() map[string][]string {
	return map[string][]string{
		"model":    namesInLists(modelRules, waitRules, teardownRules),
		"resource": namesInLists(resourceRules, lateRules, needRules, readyRules),
		"call":     namesInLists(readyForJujuRules),
	}
}

func namesInLists[T subject](lists ...[]rule[T]) (names []string) {
	for _, rules := range lists {
		for _, r := range rules {
			names = append(names, r.name)
		}
	}
	return names
}
