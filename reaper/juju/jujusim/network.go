package jujusim

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

var errRefused = errors.New("connection refused")

// newCertificate makes one certificate that is its own authority, valid on any
// clock, real or virtual.
func newCertificate() (*tls.Config, string) {
	public, private, _ := ed25519.GenerateKey(rand.Reader) // that reader cannot fail
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "simulated controller"}, DNSNames: []string{wire.ServerName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		panic(err) // nothing here varies
	}
	return &tls.Config{
		Certificates:     []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		CurvePreferences: []tls.CurveID{tls.X25519}, SessionTicketsDisabled: true,
	}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// memoryAddress is a loopback address of the controller's own, at a port where
// nothing listens, so that a client that misses Dial reaches nothing.
func memoryAddress(uuid string) string {
	h := sha256.Sum256([]byte(uuid))
	return fmt.Sprintf("127.%d.%d.%d:1", h[0], h[1], h[2])
}

// Address returns the endpoint that WriteStore records.
func (c *Controller) Address() (address string) {
	c.locked(func() { address = c.address })
	return address
}

// Listen serves on a free loopback port. Call it before WriteStore.
func (c *Controller) Listen() (addr string, err error) {
	return c.listen("127.0.0.1:0")
}

func (c *Controller) listen(address string) (string, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	var started bool
	c.locked(func() {
		if started = c.listener == nil && c.spawn(func() { c.acceptAll(listener) }); started {
			c.listener, c.address, c.loopback = listener, listener.Addr().String(), true
		}
	})
	if !started {
		return "", errors.Join(errors.New("the simulated controller is closed, or listens already"), listener.Close())
	}
	return listener.Addr().String(), nil
}

func (c *Controller) acceptAll(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		if !c.accept(conn) {
			_ = conn.Close()
		}
	}
}

func (c *Controller) accept(conn net.Conn) (accepted bool) {
	c.locked(func() {
		if accepted = !c.down && c.spawn(func() { c.serve(conn) }); accepted {
			c.conns[conn] = true
		}
	})
	return accepted
}

// Dial connects in memory. It refuses any address but the controller's own, so
// several controllers can be tried in turn.
func (c *Controller) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	client, server := newPipe()
	if addr != c.Address() || !c.accept(server) {
		return nil, &net.OpError{Op: "dial", Net: network, Err: errRefused}
	}
	return client, nil
}

// SetDown drops every connection and refuses new ones, or comes back at the
// same address. Launches and teardowns carry on.
func (c *Controller) SetDown(down bool) (err error) {
	var relisten bool
	c.locked(func() { c.down, relisten = down, c.loopback && c.listener == nil })
	if down {
		c.disconnect()
	} else if relisten {
		_, err = c.listen(c.Address())
	}
	return err
}

// Connections counts the connections that are open.
func (c *Controller) Connections() (n int) {
	c.locked(func() { n = len(c.conns) })
	return n
}

func (c *Controller) disconnect() {
	var listener net.Listener
	c.locked(func() { listener, c.listener = c.listener, nil })
	if listener != nil {
		_ = listener.Close()
	}
	c.dropConnections()
}

func (c *Controller) dropConnections() {
	var conns []net.Conn
	c.locked(func() { conns = slices.Collect(maps.Keys(c.conns)) })
	for _, conn := range conns {
		_ = conn.Close()
	}
}
