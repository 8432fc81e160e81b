package openstack

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// decoders read the members of a JSON object, by key.
type decoders map[string]func(*json.Decoder) error

// readObject reads a reply as it arrives, and fails unless it is whole and has
// the required key: "{}" from a proxy is not an empty list.
func readObject(body io.Reader, required string, members decoders) error {
	dec := json.NewDecoder(body)
	if err := expect(dec, '{'); err != nil {
		return err
	}
	found := false
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		found = found || key == required
		if decode, ok := members[key]; ok {
			err = decode(dec)
		} else {
			err = dec.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	if err := expect(dec, '}'); err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("it has no %q", required)
	}
	// Reading to the end frees the connection for the next request.
	_, err := io.Copy(io.Discard, body)
	return err
}

// readArray calls each for every element.
func readArray(dec *json.Decoder, each func() error) error {
	if err := expect(dec, '['); err != nil {
		return err
	}
	for dec.More() {
		if err := each(); err != nil {
			return err
		}
	}
	return expect(dec, ']')
}

func expect(dec *json.Decoder, delim json.Delim) error {
	if token, err := dec.Token(); err != nil || token != delim {
		return errors.New("it is not the JSON that was expected, or is cut short")
	}
	return nil
}

// member returns a reader for one required member of a reply.
func member[T any](key string, into *T) func(io.Reader) error {
	return func(body io.Reader) error {
		return readObject(body, key, decoders{key: func(dec *json.Decoder) error {
			var value *T
			if err := dec.Decode(&value); err != nil {
				return err
			}
			if value == nil {
				return fmt.Errorf("its %q is null", key)
			}
			*into = *value
			return nil
		}})
	}
}

// timeOf reads a timestamp, which is in UTC when it names no zone. One that
// cannot be read is zero, meaning unknown.
func timeOf(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// tagsOf adds string tags to metadata. A key that is given different values gets
// them all, joined by commas, so that it proves none and each can protect.
func tagsOf(metadata map[string]string, tags []string) map[string]string {
	if len(metadata)+len(tags) == 0 {
		return nil
	}
	if metadata == nil {
		metadata = make(map[string]string, len(tags))
	}
	slices.Sort(tags)
	for _, tag := range tags {
		key, value, _ := strings.Cut(tag, "=")
		if earlier, ok := metadata[key]; !ok {
			metadata[key] = value
		} else if !slices.Contains(strings.Split(earlier, ","), value) && earlier != value {
			metadata[key] = earlier + "," + value
		}
	}
	return metadata
}

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }
