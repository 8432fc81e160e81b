// Package wire holds the messages of Juju's API that reaper and its simulated
// controller exchange. A field that only some versions have is omitted when
// zero. A struct{} stands for a value that must be present and is never read.
package wire
