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

	"github.com/juju-reaper/reaper/config/text"
)

const (
	localRemote  = "local"
	maxFileBytes = 1 << 20
)

// remote is where a server is, and how to be trusted by it.
type remote struct {
	Credential
	socket string
	// project is the one that lxc would use there.
	project string
	source  string
}

// clientFile is lxc's config.yml.
type clientFile struct {
	Default string `yaml:"default-remote"`
	Remotes map[string]struct {
		Addr     string `yaml:"addr"`
		AuthType string `yaml:"auth_type"`
		Project  string `yaml:"project"`
		Protocol string `yaml:"protocol"`
		Public   bool   `yaml:"public"`
	} `yaml:"remotes"`
	dir string
}

func clientDirs() []string {
	if dir := os.Getenv("LXD_CONF"); dir != "" {
		return []string{dir}
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(home, "snap", "lxd", "common", "config"), filepath.Join(home, ".config", "lxc")}
}

// readClientFile returns an empty one where there is none.
func readClientFile() (file clientFile, err error) {
	for _, file.dir = range clientDirs() {
		path := filepath.Join(file.dir, "config.yml")
		if exists, err := text.Exists(path); err != nil {
			return file, err
		} else if !exists {
			continue
		}
		data, err := text.ReadFile(path, maxFileBytes)
		if err != nil {
			return file, err
		}
		documents, err := text.ParseYAML(data)
		if err == nil && len(documents) > 0 {
			if err = documents[0].Decode(&file); err != nil {
				err = errors.New("it is not laid out as lxc writes it" + text.Near(err))
			}
		}
		if err != nil {
			return file, fmt.Errorf("%s: %w; mend it, so that lxc remote list works", path, err)
		}
		break
	}
	return file, nil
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
	file, err := readClientFile()
	if err != nil {
		return err
	}
	name = cmp.Or(strings.TrimSuffix(name, ":"), file.Default, localRemote)
	entry, known := file.Remotes[name]
	socket, isSocket := strings.CutPrefix(entry.Addr, "unix:")
	r.project, r.source = entry.Project, fmt.Sprintf("remote %s of %s", name, filepath.Join(file.dir, "config.yml"))
	switch {
	case name == localRemote:
		return nil
	case !known:
		names := slices.Compact(slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(file.Remotes)), localRemote))))
		return fmt.Errorf("there is no %s, which has %s: see lxc remote list", r.source, strings.Join(names, ", "))
	case isSocket:
		r.socket = strings.TrimPrefix(socket, "//")
		return nil
	case entry.Addr == "" || entry.Public || cmp.Or(entry.Protocol, "lxd") == "simplestreams":
		return fmt.Errorf("%s is not a server of instances: see lxc remote list", r.source)
	case cmp.Or(entry.AuthType, "tls") != "tls":
		return fmt.Errorf("%s signs in by %q, and reaper takes only a certificate: add a remote with --auth-type tls", r.source, entry.AuthType)
	}
	r.Endpoint = entry.Addr
	read := func(path ...string) (string, error) {
		data, err := text.ReadFile(filepath.Join(append([]string{file.dir}, path...)...), maxFileBytes)
		return string(data), err
	}
	var certErr, keyErr error
	r.ClientCert, certErr = read("client.crt")
	r.ClientKey, keyErr = read("client.key")
	// lxc keeps none for a server whose certificate a public authority signed.
	if r.ServerCert, err = read("servercerts", name+".crt"); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err = cmp.Or(certErr, keyErr, err); err != nil {
		return fmt.Errorf("%s: %w; lxc remote add makes that file", r.source, err)
	}
	return nil
}
