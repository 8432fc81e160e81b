// Package cloudtest holds the contract suite that every cloud.Provider must
// pass, and the stages it runs on: the simulator, and the labs that the scripts
// in lab/ start on loopback.
package cloudtest
