package jujusim

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// stream is one direction of a connection in memory. Unlike net.Pipe's, its writes
// do not wait for the reader: TLS writes with a mutex held, and both ends may
// write at once.
type stream struct {
	changed *sync.Cond
	unread  bytes.Buffer
	closed  bool
}

func (s *stream) close() {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	s.closed = true
	s.changed.Broadcast()
}

// pipeEnd is one end of that connection. It has no deadlines, since both ends time out by closing it.
type pipeEnd struct{ in, out *stream }

func newPipe() (a, b pipeEnd) {
	there := &stream{changed: sync.NewCond(new(sync.Mutex))}
	back := &stream{changed: sync.NewCond(new(sync.Mutex))}
	return pipeEnd{in: back, out: there}, pipeEnd{in: there, out: back}
}

func (p pipeEnd) Read(data []byte) (int, error) {
	p.in.changed.L.Lock()
	defer p.in.changed.L.Unlock()
	for p.in.unread.Len() == 0 && !p.in.closed {
		p.in.changed.Wait()
	}
	return p.in.unread.Read(data)
}

func (p pipeEnd) Write(data []byte) (int, error) {
	p.out.changed.L.Lock()
	defer p.out.changed.L.Unlock()
	if p.out.closed {
		return 0, net.ErrClosed
	}
	p.out.changed.Broadcast()
	return p.out.unread.Write(data)
}

func (p pipeEnd) Close() error {
	p.in.close()
	p.out.close()
	return nil
}

func (pipeEnd) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (pipeEnd) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (pipeEnd) SetDeadline(time.Time) error      { return nil }
func (pipeEnd) SetReadDeadline(time.Time) error  { return nil }
func (pipeEnd) SetWriteDeadline(time.Time) error { return nil }
