// Command reaper removes what a Juju model leaves in a cloud.
package main
