// Package text reads the files that people hand to reaper: within stated
// limits, however they were saved, and with errors that quote none of their
// content. It imports nothing of reaper's, so every package may import it.
package text

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxJSONItems bounds the memory that decoding takes, which bytes alone do not:
// "{}," becomes a struct of hundreds.
const maxJSONItems = 500_000

// Decode returns UTF-8. A byte order mark is dropped, and may say UTF-16.
func Decode(data []byte) []byte {
	// These decoders replace what they cannot read, and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// Read decodes all of r, unless that is more than limit bytes.
func Read(name string, r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB: is it the right file?", name, limit>>20)
	}
	return Decode(data), nil
}

// ReadFile is Read for a path, which may name a pipe.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file, limit)
}

// Exists says no only when it is certain. A link on the way that leads nowhere,
// or a folder that cannot be entered, may hide the file, and is an error.
func Exists(path string) (bool, error) {
	for nearest := path; ; nearest = filepath.Dir(nearest) {
		_, err := os.Stat(nearest)
		switch {
		case err == nil:
			return nearest == path, nil
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
			return false, fmt.Errorf("%w: make it readable, or remove it", err)
		case nearest == filepath.Dir(nearest):
			return false, nil
		}
		if target, err := os.Readlink(nearest); err == nil {
			return false, fmt.Errorf("%s is a link to %s, which is not there: mend the link, or remove it", nearest, target)
		}
	}
}

// CheckJSON refuses JSON with too many objects and list items to decode.
func CheckJSON(text []byte) error {
	objects, listItems, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		// Each value follows a comma or an opening bracket, and one with a key is no list item.
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"', c == '\n' && quoted:
			quoted = !quoted
		case quoted:
		case c == '{':
			objects++
			listItems++
		case c == '[', c == ',':
			listItems++
		case c == ':' && listItems > 0:
			listItems--
		}
		if max(objects, listItems) > maxJSONItems {
			return fmt.Errorf("it has more than the limit of %d objects or list items: is it the right file?", maxJSONItems)
		}
	}
	return nil
}
