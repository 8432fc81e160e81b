package jujusim

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"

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
