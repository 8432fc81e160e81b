package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/juju-reaper/reaper/config/text"
)

const (
	maxFileBytes = 1 << 20
	systemFolder = "/etc/reaper"
)

// StateDir returns the folder of the journal and the locks.
func StateDir() (string, error) {
	if dir := userFolder("XDG_STATE_HOME", ".local/state"); dir != "" {
		return dir, nil
	}
	return "", errors.New("there is no folder for the journal: set HOME or XDG_STATE_HOME to an absolute path")
}

// userFolder ignores relative paths, so that the working folder never counts.
func userFolder(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "reaper")
	}
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		return filepath.Join(home, underHome, "reaper")
	}
	return ""
}

// findFile returns the first config file on the search path, if there is one.
// Whatever may hide a file is an error: passing over it would drop its protections.
func findFile() (string, error) {
	for _, dir := range []string{userFolder("XDG_CONFIG_HOME", ".config"), systemFolder} {
		if !filepath.IsAbs(dir) {
			continue
		}
		path := filepath.Join(dir, "config.yaml")
		if found, err := text.Exists(path); err != nil {
			return "", fmt.Errorf("cannot tell whether there is a config file: %w; --config names another", err)
		} else if found {
			return path, nil
		}
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return "", fmt.Errorf("%s would be ignored: make it a folder, with config.yaml in it", dir)
		}
		misnamed := filepath.Join(dir, "config.yml")
		if _, err := os.Lstat(misnamed); err == nil {
			return "", fmt.Errorf("%s would be ignored: rename it to config.yaml", misnamed)
		}
	}
	return "", nil
}

// readFile reads the file that --config or its variable names, or else the one found.
func readFile(named []string) (*file, error) {
	path := last(named)
	if path == "" {
		var err error
		if path, err = findFile(); err != nil || path == "" {
			return &file{}, err
		}
	}
	data, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	return parseFile(path, data)
}
