// Command reaper removes what a Juju model leaves in a cloud.
package main

import (
	"os"

	"github.com/juju-reaper/reaper/cmd"
)

func main() {
	os.Exit(cmd.Main())
}
