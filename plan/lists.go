package plan

import "slices"

func filter[T any](list []T, such func(T) bool) (found []T) {
	for _, element := range list {
		if such(element) {
			found = append(found, element)
		}
	}
	return found
}

// first returns the zero value if no element is such.
func first[T any](list []T, such func(T) bool) (found T) {
	if i := slices.IndexFunc(list, such); i >= 0 {
		return list[i]
	}
	return found
}

func mapTo[T, U any](list []T, convert func(T) U) (converted []U) {
	for _, element := range list {
		converted = append(converted, convert(element))
	}
	return converted
}

func appendNew[T comparable](list []T, more ...T) []T {
	for _, element := range more {
		if !slices.Contains(list, element) {
			list = append(list, element)
		}
	}
	return list
}
