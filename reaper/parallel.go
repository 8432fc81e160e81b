package reaper

import "golang.org/x/sync/errgroup"

// maxParallel is enough for every region of a cloud at once.
const maxParallel = 40

// inParallel returns work's result for each input, in the order of the inputs.
func inParallel[In, Out any](inputs []In, work func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, input := range inputs {
		group.Go(func() error {
			outputs[i] = work(input)
			return nil
		})
	}
	_ = group.Wait() // no worker returns an error
	return outputs
}
