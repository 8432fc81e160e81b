// Package cmd is the command line. Each command builds the adapters from the
// config, hands a job to package reaper, and renders the result with package view.
package cmd
