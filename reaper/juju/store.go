package juju

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

const maxStoreBytes = 16 << 20

// ErrUnknownController means that the client store has no such controller.
var ErrUnknownController = errors.New("unknown controller")

// Store is the folder in which the juju command keeps its controllers,
// accounts and credentials. reaper changes nothing in it.
type Store struct {
	dir         string
	current     string
	controllers map[string]storedController
}

type storedController struct {
	UUID      string   `yaml:"uuid"`
	Endpoints []string `yaml:"api-endpoints"`
	CACert    string   `yaml:"ca-cert"`
	Version   string   `yaml:"agent-version"`
	OIDC      bool     `yaml:"oidc-login"`
	// Cloud, CloudType and Region are where the controller itself runs.
	Cloud     string `yaml:"cloud"`
	CloudType string `yaml:"type"`
	Region    string `yaml:"region"`
	// Proxy is set when the endpoints cannot be reached directly.
	Proxy *storedProxy `yaml:"proxy-config"`
}

type account struct {
	User     string `yaml:"user"`
	Password string `yaml:"password"`
	Access   string `yaml:"last-known-access"`
}

// OpenStore finds the store as the juju command does. It returns nil and no
// error when this machine has none.
func OpenStore() (*Store, error) {
	dir := storeDir()
	if dir == "" || absent(dir, "controllers.yaml") && absent(dir, "credentials.yaml") {
		return nil, nil
	}
	var file struct {
		Controllers map[string]storedController `yaml:"controllers"`
		Current     string                      `yaml:"current-controller"`
	}
	if err := readStoreFile(dir, "controllers.yaml", &file); err != nil {
		return nil, err
	}
	return &Store{dir: dir, current: file.Current, controllers: file.Controllers}, nil
}

func storeDir() string {
	if dir := os.Getenv("JUJU_DATA"); dir != "" {
		return dir
	}
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" {
		return filepath.Join(dir, "juju")
	}
	if dir := os.Getenv("APPDATA"); dir != "" && runtime.GOOS == "windows" {
		return filepath.Join(dir, "Juju")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "share", "juju")
	}
	return ""
}

// absent must be certain, since without a Juju client one match by name is enough for a kill.
func absent(dir, name string) bool {
	found, err := text.Exists(filepath.Join(dir, name))
	return !found && err == nil
}

// readStoreFile leaves into untouched if the file does not exist.
func readStoreFile[T any](dir, name string, into *T) error {
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return fmt.Errorf("%s is a pipe, and Juju's client store is read more than once: make it a file", path)
	}
	var content []byte
	found, err := text.Exists(path)
	if found {
		content, err = text.ReadFile(path, maxStoreBytes)
	}
	if err != nil {
		return fmt.Errorf("cannot read Juju's client store: %w", err)
	}
	documents, err := text.ParseYAML(content)
	if err != nil {
		return fmt.Errorf("%s: %w; mend it, or set JUJU_DATA to another folder", path, err)
	}
	if len(documents) > 0 {
		if err := documents[0].Decode(into); err != nil {
			return damagedStoreFile(path, err)
		}
	}
	return nil
}

func damagedStoreFile(path string, err error) error {
	return fmt.Errorf("%s is not the YAML that Juju writes%s: mend it, or set JUJU_DATA to another folder", path, text.Near(err))
}

// Default returns the controller that the juju command would use, or "".
func (s *Store) Default() (string, error) {
	named := os.Getenv("JUJU_CONTROLLER")
	ofModel, _, qualified := strings.Cut(os.Getenv("JUJU_MODEL"), ":")
	if !qualified {
		ofModel = ""
	}
	if named != "" && ofModel != "" && named != ofModel {
		return "", fmt.Errorf("JUJU_MODEL names controller %q and JUJU_CONTROLLER names %q: unset one, or pass --controller", ofModel, named)
	}
	return cmp.Or(ofModel, named, s.current), nil
}

// ControllerNames returns the names of the stored controllers, sorted.
func (s *Store) ControllerNames() []string { return slices.Sorted(maps.Keys(s.controllers)) }

// ModelNames returns names for shell completion: the default controller's bare
// and with their owners, the others' in full. They come from a cache, and prove
// nothing.
func (s *Store) ModelNames() []string {
	var file struct {
		Controllers map[string]struct {
			Models map[string]struct{} `yaml:"models"`
		} `yaml:"controllers"`
	}
	if readStoreFile(s.dir, "models.yaml", &file) != nil {
		return nil
	}
	current, _ := s.Default() // without a default, every name is given in full
	var names []string
	for controller, cached := range file.Controllers {
		for name := range cached.Models {
			if controller != current {
				names = append(names, controller+":"+name)
				continue
			}
			_, short := splitOwner(name)
			names = append(names, name, short)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Controller returns a stored controller by name or UUID, without connecting.
func (s *Store) Controller(nameOrUUID string, options Options) (*Controller, error) {
	name, err := s.resolve(nameOrUUID)
	if err != nil {
		return nil, err
	}
	stored := s.controllers[name]
	if !plan.IsUUID(stored.UUID) {
		return nil, fmt.Errorf("controller %q has no valid uuid in %s: register it again", name, filepath.Join(s.dir, "controllers.yaml"))
	}
	account, err := readAccount(s.dir, name)
	if err != nil {
		return nil, err
	}
	return newController(profile{name: name, storeDir: s.dir, storedController: stored, account: account}, options), nil
}

func readAccount(dir, controller string) (account, error) {
	var accounts struct {
		Controllers map[string]account `yaml:"controllers"`
	}
	err := readStoreFile(dir, "accounts.yaml", &accounts)
	return accounts.Controllers[controller], err
}

func (s *Store) resolve(nameOrUUID string) (string, error) {
	if _, ok := s.controllers[nameOrUUID]; ok {
		return nameOrUUID, nil
	}
	names := s.ControllerNames()
	for _, name := range names {
		if nameOrUUID != "" && strings.EqualFold(s.controllers[name].UUID, nameOrUUID) {
			return name, nil
		}
	}
	return "", fmt.Errorf("%w %q: %s has %s", ErrUnknownController, nameOrUUID, s.dir, listOrNone(names))
}

func listOrNone(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
