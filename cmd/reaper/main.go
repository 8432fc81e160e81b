package main

import (
	"os"

	"github.com/juju-reaper/reaper/cmd"
)

func main() {
	os.Exit(cmd.Main())
}
