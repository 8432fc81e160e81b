// Package ec2 is the cloud.Provider for Amazon EC2.
//
// Each kind of resource is listed, converted and deleted in one file. Every
// request goes through call, which paces, bounds, retries and classifies it.
//
// The SDK's client has hundreds of methods, and the linker drops the unused ones
// only while the client is never put in an interface or reflected on.
package ec2
