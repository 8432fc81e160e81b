// Package list has the few operations on slices that package slices lacks.
package list

import "slices"

// Filter returns the elements that pass a test.
func Filter[T any](list []T, passes func(T) bool) (found []T) {
	for _, element := range list {
		if passes(element) {
			found = append(found, element)
		}
	}
	return found
}

// First returns the first element that passes a test, or the zero value.
func First[T any](list []T, passes func(T) bool) (found T) {
	if i := slices.IndexFunc(list, passes); i >= 0 {
		return list[i]
	}
	return found
}

// Map converts each element.
func Map[T, U any](list []T, convert func(T) U) (converted []U) {
	for _, element := range list {
		converted = append(converted, convert(element))
	}
	return converted
}

// AppendNew appends the elements that the list lacks.
func AppendNew[T comparable](list []T, more ...T) []T {
	if len(more) == 1 {
		if slices.Contains(list, more[0]) {
			return list
		}
		return append(list, more[0])
	}
	has := map[T]bool{}
	for _, element := range list {
		has[element] = true
	}
	for _, element := range more {
		if !has[element] {
			has[element] = true
			list = append(list, element)
		}
	}
	return list
}

// Set returns the words in order, once each, less the empty one.
func Set(words ...[]string) []string {
	all := slices.DeleteFunc(slices.Concat(words...), func(word string) bool { return word == "" })
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Index returns the elements by their keys. Of several with one key, it has the first.
func Index[T any, K comparable](list []T, keyOf func(T) K) map[K]T {
	index := make(map[K]T, len(list))
	for _, element := range slices.Backward(list) {
		index[keyOf(element)] = element
	}
	return index
}
