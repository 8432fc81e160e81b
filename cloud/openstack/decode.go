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

// readObject returns a reply's members. It fails unless the reply is whole and has
// the required one: "{}" from a proxy is not an empty list.
func readObject(body io.Reader, required string) (map[string]json.RawMessage, error) {
	var members map[string]json.RawMessage
	if json.NewDecoder(body).Decode(&members) != nil {
		return nil, errors.New("it is not the JSON that was expected, or is cut short")
	}
	if value, found := members[required]; !found || string(value) == "null" {
		return nil, fmt.Errorf("it has no %q", required)
	}
	// Reading to the end frees the connection for the next request.
	_, err := io.Copy(io.Discard, body)
	return members, err
}

// member returns a reader for one required member of a reply.
func member[T any](key string, into *T) func(io.Reader) error {
	return func(body io.Reader) error {
		members, err := readObject(body, key)
		if err != nil {
			return err
		}
		*into = *new(T) // an earlier attempt may have filled a part
		return json.Unmarshal(members[key], into)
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
