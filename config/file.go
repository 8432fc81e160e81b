package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
// One that cannot be read is still found: skipping it would drop its protections.
func findFile() (string, error) {
	for _, dir := range []string{userFolder("XDG_CONFIG_HOME", ".config"), systemFolder} {
		if info, err := os.Stat(dir); !filepath.IsAbs(dir) || err != nil || !info.IsDir() {
			continue
		}
		path := filepath.Join(dir, "config.yaml")
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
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
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB for a config file", path)
	}
	return parseFile(path, data)
}

// toUTF8 undoes byte-order marks and UTF-16.
func toUTF8(data []byte) ([]byte, error) {
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(data, 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 || bytes.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("the text is neither UTF-8 nor UTF-16: save it as UTF-8")
	}
	return text, nil
}

// syntaxHint gives the likeliest cure for text that is not YAML.
func syntaxHint(text []byte) string {
	switch {
	case bytes.ContainsRune(text, '\u00a0'):
		return "replace the no-break spaces, which come from pasting, with plain ones"
	case bytes.Contains(text, []byte("```")):
		return "remove Markdown's ``` lines"
	}
	return "indent with spaces, not tabs, and quote a value that begins with * or ["
}
