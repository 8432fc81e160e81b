package cloud

import "sync"

// InParallel returns what do gives for each item, in the order of the items,
// with at most limit calls in flight. One that fails stops no other.
func InParallel[In, Out any](limit int, items []In, do func(In) (Out, error)) ([]Out, []error) {
	results, errs := make([]Out, len(items)), make([]error, len(items))
	slots := make(chan struct{}, limit)
	var calls sync.WaitGroup
	for i, item := range items {
		slots <- struct{}{}
		calls.Go(func() {
			defer func() { <-slots }()
			results[i], errs[i] = do(item)
		})
	}
	calls.Wait()
	return results, errs
}
