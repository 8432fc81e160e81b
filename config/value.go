package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/juju-reaper/reaper/config/text"
	"github.com/juju-reaper/reaper/plan"
)

var errEmpty = errors.New("the value is empty (is a variable unset?)")

// parse checks one value as it was written, and returns its canonical words.
func (s setting) parse(text string) ([]string, error) {
	pieces := []string{text}
	if s.shape == list {
		pieces = strings.Split(text, ",")
	}
	words := make([]string, len(pieces))
	for i, piece := range pieces {
		word, err := s.parseWord(strings.TrimSpace(piece))
		if err != nil {
			return nil, err
		}
		words[i] = word
	}
	// A tag's value may hold a comma, and protecting both readings is safe.
	if s.name == "protect" && len(words) > 1 && strings.Contains(words[0], "=") {
		words = append(words, strings.TrimSpace(text))
	}
	return words, nil
}

func (s setting) parseWord(word string) (string, error) {
	switch {
	case word == "":
		return "", errEmpty
	case strings.IndexAny(word, "“”‘’„") == 0 && s.secret:
		return "", errors.New("the value is in typographic quotes: use plain ones")
	case strings.IndexAny(word, "“”‘’„") == 0:
		return "", fmt.Errorf("%q is in typographic quotes: use plain ones", word)
	case s.shape == toggle:
		return checkToggle(word)
	case s.choices != nil:
		if choice := cmp.Or(s.synonyms[keyFor(word)], keyFor(word)); slices.Contains(s.choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%q is not one of %s%s", word, strings.Join(s.choices, ", "), cmp.Or(Suggest(keyFor(word), s.choices), s.hint))
	case s.check != nil:
		return s.check(word)
	}
	return word, nil
}

func checkToggle(word string) (string, error) {
	switch strings.ToLower(word) {
	case "true", "yes", "on", "1":
		return "true", nil
	case "false", "no", "off", "0":
		return "false", nil
	}
	return "", fmt.Errorf("%q is neither true nor false", word)
}

func checkCount(word string) (string, error) {
	if n, err := strconv.ParseInt(word, 10, 32); err != nil || n < 1 {
		return "", fmt.Errorf("%q is not a whole number of 1 or more", word)
	}
	return word, nil
}

// checkDuration keeps the word as it was written, for the commands that repeat it.
func checkDuration(word string) (string, error) {
	_, err := text.ParseDuration(word)
	return word, err
}

func checkURL(word string) (string, error) {
	if u, err := url.Parse(word); err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return "", errors.New("the value is not a URL that begins with https:// or http://")
	}
	return word, nil
}

func checkGlob(word string) (string, error) {
	if _, err := path.Match(word, ""); err != nil {
		return "", fmt.Errorf(`%q is not a glob: close each [ and put something after each \`, word)
	}
	return word, nil
}

// checkMatch refuses a glob that no model's name could match.
func checkMatch(word string) (string, error) {
	if _, err := checkGlob(word); err != nil {
		return "", err
	}
	owner, name := path.Split(word)
	if ref, err := plan.ParseModelRef(name); err != nil || ref.Name != name || !ownerForm.MatchString(owner) {
		return "", fmt.Errorf("%q could match no model: use NAME or OWNER/NAME, where the name is a glob of lower-case letters, digits and hyphens", word)
	}
	return word, nil
}

var ownerForm = regexp.MustCompile(`^([^/:\s]+/)?$`)

func checkTag(word string) (string, error) {
	if key, value, _ := strings.Cut(word, "="); key == "" || value == "" {
		return "", fmt.Errorf("%q is not key=value with both parts (is a variable unset?)", word)
	}
	return word, nil
}

func checkProtect(word string) (string, error) {
	if strings.Contains(word, "=") {
		return checkTag(word)
	}
	return checkGlob(word)
}

func checkCredential(word string) (string, error) {
	if cloud, name, _ := strings.Cut(word, "/"); cloud == "" || name == "" {
		return "", fmt.Errorf("%q is not CLOUD/NAME: see juju credentials --client", word)
	}
	return word, nil
}

func checkUUID(word string) (string, error) {
	if id := strings.ToLower(word); plan.IsUUID(id) {
		return id, nil
	}
	return "", fmt.Errorf("%q is not a UUID: give the controller's, as in the juju-controller-uuid tag", word)
}
