package jujusim

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

// peer is the state of one connection.
type peer struct {
	model         string // empty on a connection to the controller
	user          string // empty until a login
	clientVersion string
}

func (c *Controller) serve(conn net.Conn) {
	defer c.locked(func() { delete(c.conns, conn) })
	defer conn.Close()
	secure := tls.Server(conn, c.tls)
	w := &upgrader{conn: secure, header: http.Header{}, buffer: bufio.NewReadWriter(bufio.NewReader(secure), bufio.NewWriter(secure))}
	request, err := http.ReadRequest(w.buffer.Reader)
	if err != nil {
		return
	}
	socket, err := websocket.Accept(w, request, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	p := &peer{model: strings.TrimPrefix(strings.TrimSuffix(request.URL.Path, "/api"), "/model/")}
	for {
		_, data, err := socket.Read(c.ctx)
		if err != nil || !c.answer(socket, p, data) {
			return
		}
	}
}

// answer reports whether the connection stays open.
func (c *Controller) answer(socket *websocket.Conn, p *peer, data []byte) bool {
	var request wire.Request
	if json.Unmarshal(data, &request) != nil || request.ID == 0 {
		return false
	}
	reply, fault := c.carryOut(p, request)
	if fault.Hang || fault.Disconnect {
		return !fault.Disconnect
	}
	data, err := json.Marshal(reply)
	return err == nil && socket.Write(c.ctx, websocket.MessageText, data) == nil
}

// carryOut notes a call, and answers it unless a fault does.
func (c *Controller) carryOut(p *peer, request wire.Request) (reply wire.Reply, fault Fault) {
	call := Call{Facade: request.Facade, Method: request.Method, Version: request.Version, Model: p.model, Params: request.Params}
	var intercept func(Call) Fault
	var index int
	c.locked(func() {
		fault.Hang, intercept, index = c.hung, c.intercept, len(c.calls)
		c.calls = append(c.calls, call)
	})
	if intercept != nil && !fault.Hang {
		fault = intercept(call)
	}
	if fault.Hang || fault.Disconnect {
		return reply, fault
	}
	reply = wire.Reply{ID: request.ID, Response: fault.Response, Error: fault.Message, Code: fault.Code}
	if reply.Response == nil && reply.Error == "" && reply.Code == "" {
		var refusal *wire.Error
		if reply.Response, refusal = c.dispatch(p, call); refusal != nil {
			reply.Error, reply.Code = refusal.Message, refusal.Code
		}
	}
	c.locked(func() { c.calls[index].Response, c.calls[index].Error = reply.Response, reply.Error })
	return reply, fault
}

// upgrader is as much of an HTTP server as a WebSocket needs. net/http's would
// start goroutines that Close could not wait for.
type upgrader struct {
	conn   net.Conn
	buffer *bufio.ReadWriter
	header http.Header
}

func (u *upgrader) Header() http.Header            { return u.header }
func (u *upgrader) Write(data []byte) (int, error) { return u.conn.Write(data) }

func (u *upgrader) WriteHeader(status int) {
	// A failed write shows at the next read.
	fmt.Fprintf(u.buffer, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	_ = u.header.Write(u.buffer)
	fmt.Fprint(u.buffer, "\r\n")
	_ = u.buffer.Flush()
}

func (u *upgrader) Hijack() (net.Conn, *bufio.ReadWriter, error) { return u.conn, u.buffer, nil }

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
