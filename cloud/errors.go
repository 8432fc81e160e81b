package cloud

import (
	"errors"
	"time"
)

// Class says what a caller can do about an error.
type Class int

const (
	// Failed is any error that fits no other class. Repeating will not help.
	Failed Class = iota
	// Transient may pass: a throttle, a 5xx, a timeout, a damaged reply.
	Transient
	// NotFound is the service's own word that the resource does not exist.
	// A proxy's 404 page is not.
	NotFound
	// InUse means that something holds the resource, or its state forbids it.
	InUse
	// Protected means that a lock or termination protection refused a delete.
	Protected
	// Forbidden means that the credentials may not do this.
	Forbidden
	// Unauthenticated means that the credentials are missing, wrong or expired.
	Unauthenticated
)

// Error is a classified failure. Its Message never holds a secret.
type Error struct {
	Class   Class
	Message string
	// RetryAfter is the pause that the cloud asked for, if it did.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// ClassOf returns the class of the first *Error that err wraps, else Failed.
func ClassOf(err error) Class {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return Failed
}
