package ec2

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/kballard/go-shellquote"

	"github.com/juju-reaper/reaper/config/text"
)

const (
	maxSharedFileBytes = 16 << 20
	// commentMarks end a section's header for the SDK, even inside its name.
	commentMarks = "#;"
	// The name of a copy tells which file it stands for.
	configCopy, credentialsCopy = "reaper-aws-config-", "reaper-aws-credentials-"
)

// The SDK fixes its default paths when the process starts. These follow the
// home directory as it is now.
func configFile() string {
	return cmp.Or(pathIn("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename())
}

func credentialsFile() string {
	return cmp.Or(pathIn("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename())
}

// pathIn expands ~ and $NAME as the aws command does, since CI settings pass through no shell.
func pathIn(variable string) string {
	path := os.Getenv(variable)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	path = os.ExpandEnv(path)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	return cmp.Or(path, os.Getenv(variable))
}

// checkSharedFiles finds a broken link, which the SDK would take for no file,
// and then sign in as whoever comes next in the chain.
func checkSharedFiles() error {
	for _, path := range []string{configFile(), credentialsFile()} {
		if _, err := text.Exists(path); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// sharedFiles are the paths to give the SDK, which reads nothing but paths. A file
// that it would read otherwise than the aws command does is a private, respelt copy.
type sharedFiles struct {
	config, credentials string
	copies              []string
}

func openSharedFiles() (f sharedFiles, err error) {
	if f.config, err = f.readable(configFile(), configCopy, configSection); err == nil {
		f.credentials, err = f.readable(credentialsFile(), credentialsCopy, strings.TrimSpace)
	}
	return f, err
}

func (f sharedFiles) close() {
	for _, path := range f.copies {
		_ = os.Remove(path)
	}
}

func (f *sharedFiles) readable(path, copyName string, sectionName func(string) string) (string, error) {
	info, _ := os.Stat(path)
	if info == nil || !info.Mode().IsRegular() {
		return path, nil
	}
	content, err := text.ReadFile(path, maxSharedFileBytes)
	switch {
	case errors.Is(err, fs.ErrPermission): // another user's, which the aws command passes over too
		return path, nil
	case err != nil:
		return "", err
	case bytes.IndexByte(content, 0) >= 0:
		return "", fmt.Errorf("%s is not text: save it as UTF-8", path)
	}
	plain := respell(string(content), sectionName)
	if plain == string(content) && int64(len(content)) == info.Size() {
		return path, nil
	}
	file, err := os.CreateTemp("", copyName)
	if err != nil {
		return "", fmt.Errorf("reading %s takes a temporary file, so set TMPDIR: %w", path, err)
	}
	f.copies = append(f.copies, file.Name())
	_, err = file.WriteString(plain)
	return file.Name(), cmp.Or(err, file.Close())
}

// originalOf returns the user's file, given a path that the SDK read.
func originalOf(path string) string {
	switch name := filepath.Base(path); {
	case strings.HasPrefix(name, configCopy):
		return configFile()
	case strings.HasPrefix(name, credentialsCopy):
		return credentialsFile()
	}
	return path
}

var (
	sectionHeader = regexp.MustCompile(`^[ \t]*\[([^\]]*)\]`)
	plainHeader   = regexp.MustCompile(`^[^\]]*\]\s*([#;].*\s*)?$`)
	loneReturn    = regexp.MustCompile(`\r([^\n]|$)`)
)

type section struct {
	// header is the whole line, and written what its brackets hold.
	header, written, name string
	body                  []string
}

func (s section) identity() string {
	if s.name == "profile default" {
		return "default"
	}
	return s.name
}

// respell returns content in a form that means to the SDK what content means to the aws command.
func respell(content string, sectionName func(string) string) string {
	if loneReturn.MatchString(content) {
		content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)
	}
	sections, last := []*section{{}}, map[string]*section{}
	for line := range strings.Lines(content) {
		if match := sectionHeader.FindStringSubmatch(line); match != nil {
			s := &section{header: line, written: match[1], name: sectionName(match[1])}
			sections, last[s.identity()] = append(sections, s), s
		} else {
			sections[len(sections)-1].body = append(sections[len(sections)-1].body, line)
		}
	}
	var inherited string
	if all := last["DEFAULT"]; all != nil {
		inherited = strings.Join(all.body, "") + "\n"
	}
	var out strings.Builder
	out.WriteString(strings.Join(sections[0].body, ""))
	for _, s := range sections[1:] {
		// A section replaces an earlier one that is another spelling of its name.
		if strings.ContainsAny(s.name, commentMarks) || last[s.identity()].written != s.written {
			continue
		}
		// The SDK takes a header that it cannot read for none, and gives its keys to the section above.
		if s.name != strings.TrimSpace(s.written) || !plainHeader.MatchString(s.header) || inherited != "" {
			s.header = "[" + s.name + "]\n"
		}
		out.WriteString(s.header + inherited + strings.Join(s.body, ""))
	}
	return out.String()
}

// configSection takes the shell's quotes off a name, as in [profile 'night shift'].
func configSection(written string) string {
	words, err := shellquote.Split(written)
	if err != nil || len(words) != 2 || !slices.Contains([]string{"profile", "sso-session", "services"}, words[0]) {
		return strings.TrimSpace(written)
	}
	return strings.Join(words, " ")
}
