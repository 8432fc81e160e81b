package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
)

// remote is where a server is, and how to be trusted by it.
type remote struct {
	Credential
	// authority is the certificate, in PEM format, of a private one that signed the server's.
	authority string
	socket    string
	// project is the one that lxc would use there.
	project string
	source  string
}

func findRemote(opts Options) (remote, error) {
	r := remote{source: "Juju's credential"}
	if opts.Credential != nil {
		r.Credential = *opts.Credential
	} else if err := r.readFromClient(opts.Remote); err != nil {
		return r, err
	}
	if r.Endpoint != "" {
		return r, nil
	}
	var err error
	if r.source = r.socket; r.socket == "" {
		r.socket, r.source, err = findSocket()
	}
	if r.source = "the socket " + r.source; opts.Transport != nil {
		return r, nil
	}
	return r, err
}

func (r *remote) readFromClient(name string) error {
	file, err := readClientFile(name)
	if err != nil {
		return err
	}
	command := file.tool.name
	fromVariable := name == "" && os.Getenv(file.tool.remoteVariable) != ""
	name = file.choose(name)
	entry, known := file.Remotes[name]
	r.project = cmp.Or(os.Getenv(file.tool.projectVariable), entry.Project)
	r.source = fmt.Sprintf("remote %s of %s", name, filepath.Join(cmp.Or(entry.dir, file.dir), "config.yml"))
	if fromVariable {
		r.source += " (from " + file.tool.remoteVariable + ")"
	}
	if name == localRemote {
		return nil
	}
	if !known {
		names := slices.Compact(slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(file.Remotes)), localRemote))))
		return fmt.Errorf("there is no %s, which has %s: see %s remote list", r.source, strings.Join(names, ", "), command)
	}
	if socket, isSocket := strings.CutPrefix(entry.Addr, "unix:"); isSocket {
		r.socket = strings.TrimPrefix(socket, "//")
		return nil
	}
	servesImages := entry.Public || entry.Protocol == "simplestreams"
	if entry.Addr == "" || servesImages {
		return fmt.Errorf("%s is not a server of instances: see %s remote list", r.source, command)
	}
	if cmp.Or(entry.AuthType, "tls") != "tls" {
		return fmt.Errorf("%s signs in by %q, and reaper takes only a certificate: add a remote with --auth-type tls", r.source, entry.AuthType)
	}
	r.Endpoint = entry.Addr
	if err := r.readCertificates(file.dir, entry.dir, name); err != nil {
		return fmt.Errorf("%s: %w; %s remote add makes that file", r.source, err, command)
	}
	return nil
}

func (r *remote) readCertificates(userDir, remoteDir, name string) error {
	client := filepath.Join(userDir, "client")
	own := filepath.Join(remoteDir, "clientcerts", name) // incus can have a pair for each remote
	if _, err := os.Stat(own + ".crt"); err == nil {
		client = own
	}
	for _, file := range []struct {
		into     *string
		path     string
		optional bool
	}{
		{&r.ClientCert, client + ".crt", false},
		{&r.ClientKey, client + ".key", false},
		{&r.authority, client + ".ca", true},
		// None is kept of a server whose certificate an authority signed.
		{&r.ServerCert, filepath.Join(remoteDir, "servercerts", name+".crt"), true},
	} {
		data, err := text.ReadFile(file.path, maxFileBytes)
		if file.optional && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		*file.into = string(data)
	}
	return nil
}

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
