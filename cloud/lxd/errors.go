package lxd

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"net/http"
	"regexp"

	"github.com/juju-reaper/reaper/cloud"
)

// An operation fails with one code whatever the cause, and a profile in use is
// a 500 before 5.21, so the words must tell.
var (
	saysProtected = regexp.MustCompile(`(?i)\bis protected\b`)
	saysInUse     = regexp.MustCompile(`(?i)\b(still|currently) in use\b|\bis running\b`)
	saysBusy      = regexp.MustCompile(`(?i)\bbusy\b|non-reusable operation|database is locked|cluster member`)
	// A path that LXD does not have is a bare "not found".
	saysMissing = regexp.MustCompile(`(?i)\b(instance|volume|pool|profile|project) not found$`)
)

func refusal(status int, message string) error {
	class := cloud.Failed
	switch {
	case status == http.StatusNotFound && saysMissing.MatchString(message):
		class = cloud.NotFound
	case status == http.StatusUnauthorized:
		class = cloud.Unauthenticated
	case saysProtected.MatchString(message):
		class = cloud.Protected
	case status == http.StatusForbidden:
		class = cloud.Forbidden
	case saysInUse.MatchString(message):
		class = cloud.InUse
	case saysBusy.MatchString(message), status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		class = cloud.Transient
	}
	err := cloud.Errorf(class, "%.300s", message)
	err.Throttled = status == http.StatusTooManyRequests
	return err
}

// classOfSilence judges a request that got no reply.
func classOfSilence(err error) cloud.Class {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case unverified, errors.Is(err, errNotPinned), errors.Is(err, fs.ErrNotExist):
		return cloud.Failed
	case errors.Is(err, fs.ErrPermission):
		return cloud.Forbidden
	}
	return cloud.Transient
}

func isGone(err error) bool { return cloud.ClassOf(err) == cloud.NotFound }
