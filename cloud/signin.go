package cloud

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// The codes of a sign-in that the environment leaves open, and that a caller can complete.
const (
	// NoCredentials means that nothing names any. Wrong or expired ones are another matter.
	NoCredentials = "NoCredentials"
	// NoRegion means that nothing chooses one.
	NoRegion = "NoRegion"
)

// WithCode gives the error a Code.
func (e *Error) WithCode(code string) *Error {
	e.Code = code
	return e
}

// Addressed is a Provider of a type of which there are many clouds, each at its own address.
type Addressed interface {
	// IsAt reports whether an endpoint, as Juju stores it, is one of this cloud's.
	IsAt(endpoint string) bool
}

// SameServer reports whether two URLs, or hosts, name one host and port. Where
// one has no port, that is usualPort, or else its scheme's.
func SameServer(a, b, usualPort string) bool {
	server := serverOf(a, usualPort)
	return server != "" && server == serverOf(b, usualPort)
}

func serverOf(address, usualPort string) string {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" {
		return ""
	}
	schemePort := "443"
	if u.Scheme == "http" {
		schemePort = "80"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usualPort, schemePort))
}
