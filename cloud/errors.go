package cloud

import (
	"errors"
	"fmt"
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
	// Throttled means that the cloud turned the request away for its rate, and so did not carry it out.
	Throttled bool
	// RetryAfter is the pause that the cloud asked for, if it did.
	RetryAfter time.Duration
	// Code is the service's own name for a refusal, and Status its HTTP status.
	// They are for the adapter that set them: other callers go by Class.
	Code   string
	Status int
}

// Errorf returns an error of the class, which wraps none of its arguments.
func Errorf(class Class, format string, args ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// ClassOf returns the class of the first *Error that err wraps, else Failed.
func ClassOf(err error) Class {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return Failed
}

// WasThrottled reports whether the first *Error that err wraps is a throttle.
func WasThrottled(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Throttled
}

// CodeOf returns the code of the first *Error that err wraps, if it has one.
func CodeOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}
