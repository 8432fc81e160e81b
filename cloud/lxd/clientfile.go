package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/juju-reaper/reaper/config/text"
)

const (
	localRemote  = "local"
	maxFileBytes = 1 << 20
)

// tool is a command-line client, by where it keeps its settings.
type tool struct {
	name string
	// These name variables. That of a folder replaces the usual folders.
	dirVariable, globalDirVariable, remoteVariable, projectVariable string
	// dirs are below the home folder.
	dirs, globalDirs []string
}

var (
	lxcTool = tool{
		name: "lxc", dirVariable: "LXD_CONF", globalDirVariable: "LXD_GLOBAL_CONF", remoteVariable: "LXC_REMOTE",
		dirs: []string{"snap/lxd/common/config", ".config/lxc"}, globalDirs: []string{"/var/snap/lxd/common/global-conf", "/etc/lxd"},
	}
	incusTool = tool{
		name: "incus", dirVariable: "INCUS_CONF", globalDirVariable: "INCUS_GLOBAL_CONF", remoteVariable: "INCUS_REMOTE", projectVariable: "INCUS_PROJECT",
		dirs: []string{".config/incus"}, globalDirs: []string{"/etc/incus"},
	}
)

func (t tool) userDirs() []string {
	if dir := os.Getenv(t.dirVariable); dir != "" {
		return []string{dir}
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	var dirs []string
	for _, dir := range t.dirs {
		dirs = append(dirs, filepath.Join(home, dir))
	}
	return dirs
}

func (t tool) systemDirs() []string {
	if dir := os.Getenv(t.globalDirVariable); dir != "" {
		return []string{dir}
	}
	return t.globalDirs
}

// clientFile is a tool's config.yml.
type clientFile struct {
	Default string                 `yaml:"default-remote"`
	Remotes map[string]remoteEntry `yaml:"remotes"`
	tool    tool
	dir     string
}

type remoteEntry struct {
	Addr     string `yaml:"addr"`
	AuthType string `yaml:"auth_type"`
	Project  string `yaml:"project"`
	Protocol string `yaml:"protocol"`
	Public   bool   `yaml:"public"`
	// dir holds the file that names it, and its server's certificate.
	dir string
}

// read returns the user's file, with those of the system-wide remotes that it does not redefine.
func (t tool) read() (clientFile, error) {
	file, err := t.readFirst(t.userDirs())
	if err != nil {
		return file, err
	}
	global, err := t.readFirst(t.systemDirs())
	if err != nil && !errors.Is(err, fs.ErrPermission) { // the tool passes over one that it may not read
		return file, err
	}
	for name, entry := range global.Remotes {
		if _, redefined := file.Remotes[name]; !redefined {
			file.Remotes[name] = entry
		}
	}
	return file, nil
}

// readFirst returns an empty file where no folder has one.
func (t tool) readFirst(dirs []string) (clientFile, error) {
	file := clientFile{tool: t, Remotes: map[string]remoteEntry{}}
	for _, dir := range dirs {
		exists, err := text.Exists(filepath.Join(dir, "config.yml"))
		if err != nil {
			return file, err
		}
		if exists {
			file.dir = dir
			err := file.load()
			return file, err
		}
		// Whoever has only system-wide remotes has a certificate, and perhaps no file.
		if _, err := os.Stat(filepath.Join(file.dir, "client.crt")); file.dir == "" || err != nil {
			file.dir = dir
		}
	}
	return file, nil
}

func (f *clientFile) load() error {
	path := filepath.Join(f.dir, "config.yml")
	data, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return err
	}
	documents, err := text.ParseYAML(data)
	if err == nil && len(documents) > 0 {
		if err = documents[0].Decode(f); err != nil {
			err = fmt.Errorf("it is not laid out as %s writes it%s", f.tool.name, text.Near(err))
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w; mend it, so that %s remote list works", path, err, f.tool.name)
	}
	remotes := map[string]remoteEntry{}
	for name, entry := range f.Remotes {
		entry.dir = f.dir
		remotes[name] = entry
	}
	f.Remotes = remotes
	return nil
}

// choose returns the remote that the tool would use, if it were given that name or none.
func (f clientFile) choose(name string) string {
	return cmp.Or(strings.TrimSuffix(name, ":"), os.Getenv(f.tool.remoteVariable), f.Default, localRemote)
}

// readClientFile returns lxc's, or beside Incus's socket that of incus, unless lxc's lead to another server.
func readClientFile(name string) (clientFile, error) {
	file, err := lxcTool.read()
	if err != nil || !socketIsIncus() {
		return file, err
	}
	chosen := file.choose(name)
	_, known := file.Remotes[chosen]
	if chosen != localRemote && (known || name == "") {
		return file, nil
	}
	return incusTool.read()
}
