package lxd

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// usualSockets are those of LXD's snap and package, and then Incus's.
var usualSockets = []string{
	"/var/snap/lxd/common/lxd/unix.socket", "/var/lib/lxd/unix.socket", "/run/incus/unix.socket", "/var/lib/incus/unix.socket",
}

// namedSocket returns the socket that a variable names, which is final.
func namedSocket() (path, variable string) {
	for _, variable := range []string{"LXD_SOCKET", "LXD_DIR", "INCUS_SOCKET", "INCUS_DIR"} {
		if path = os.Getenv(variable); path != "" && strings.HasSuffix(variable, "_DIR") {
			return filepath.Join(path, "unix.socket"), variable
		} else if path != "" {
			return path, variable
		}
	}
	return "", ""
}

// findSocket returns the local server's socket, and words for how it was found.
func findSocket() (path, source string, err error) {
	if path, variable := namedSocket(); path != "" {
		if !maybeSocket(path) {
			return path, variable, noServer("there is no LXD socket at %s: start LXD, or correct %s", path, variable)
		}
		return path, path + " (from " + variable + ")", nil
	}
	for _, path := range usualSockets {
		if maybeSocket(path) {
			return path, path, nil
		}
	}
	return "", "", noServer("there is no LXD socket at %s: start LXD, set LXD_DIR, or pass --lxd-remote", strings.Join(usualSockets, ", "))
}

func noServer(format string, args ...any) error {
	return cloud.Errorf(cloud.Failed, format, args...).WithCode(cloud.NoCredentials)
}

func socketIsIncus() bool {
	if _, variable := namedSocket(); variable != "" {
		return strings.HasPrefix(variable, "INCUS_")
	}
	path, _, _ := findSocket()
	return filepath.Base(filepath.Dir(path)) == "incus"
}

// maybeSocket counts one in a folder that cannot be entered, so that the error names that.
func maybeSocket(path string) bool {
	info, err := os.Stat(path)
	return os.IsPermission(err) || (err == nil && info.Mode().Type() == fs.ModeSocket)
}

// Configured reports whether this machine has a local server, or a default remote.
func Configured() bool {
	if _, _, err := findSocket(); err == nil {
		return true
	}
	file, err := readClientFile("")
	return err != nil || file.choose("") != localRemote
}
