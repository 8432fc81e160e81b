// Package bench makes the measurements in docs/dev/performance.md. Its
// tests hold call budgets and virtual times. Its benchmarks time the built
// binary, on Linux, and run only when asked for:
//
//	LAB_TESTS=1 go test ./cmd/internal/tests/bench -v -bench . -benchtime 3x -timeout 1h
package bench
