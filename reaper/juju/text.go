package juju

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func readTextFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(path, limit)
	}
	return readText(path, file, limit)
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than %d MiB, the most that reaper reads: is it the right file?", name, limit>>20)
}

// readText returns UTF-8 with Unix line ends, however the text was saved.
func readText(name string, r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge(name, limit)
	}
	// Without a byte order mark, UTF-16 shows in the zero half of its first letter.
	encoding := unicode.UTF8
	if len(data) >= 2 && data[0] != 0 && data[1] == 0 {
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	} else if len(data) >= 2 && data[0] == 0 && data[1] != 0 {
		encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n")), nil
}
