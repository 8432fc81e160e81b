package jujusim

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"
)

// pipeEnd is one end of a connection in memory. Unlike net.Pipe's, its writes
// do not wait for the reader: TLS writes with a mutex held, and both ends may
// write at once.
type pipeEnd struct {
	net.Conn // reads
	out      net.Conn
	ready    chan struct{}

	mu     sync.Mutex
	queue  [][]byte
	closed bool
}

func newPipe() (a, b *pipeEnd) {
	aIn, bOut := net.Pipe()
	bIn, aOut := net.Pipe()
	return &pipeEnd{Conn: aIn, out: aOut, ready: make(chan struct{}, 1)}, &pipeEnd{Conn: bIn, out: bOut, ready: make(chan struct{}, 1)}
}

func (p *pipeEnd) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return 0, net.ErrClosed
	}
	p.queue = append(p.queue, slices.Clone(data))
	p.wake()
	return len(data), nil
}

func (p *pipeEnd) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.wake()
	return p.Conn.Close()
}

func (p *pipeEnd) SetWriteDeadline(time.Time) error { return nil }

func (p *pipeEnd) wake() {
	select {
	case p.ready <- struct{}{}:
	default:
	}
}

// pump delivers what was written, until either end is closed or ctx ends.
func (p *pipeEnd) pump(ctx context.Context) {
	defer p.out.Close()
	defer context.AfterFunc(ctx, func() { _ = p.out.Close() })()
	for closed := false; !closed; {
		select {
		case <-p.ready:
		case <-ctx.Done():
			return
		}
		var queue net.Buffers
		p.mu.Lock()
		queue, p.queue, closed = p.queue, nil, p.closed
		p.mu.Unlock()
		if _, err := queue.WriteTo(p.out); err != nil {
			return
		}
	}
}
