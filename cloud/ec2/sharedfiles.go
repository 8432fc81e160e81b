package ec2

import (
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
	pipePrefix   = "/dev/fd/"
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

// pathForSDK returns a path at which the SDK reads a shared file as the aws command does.
// The SDK takes nothing but paths, so text that had to be mended reaches it through a pipe.
func pathForSDK(path string, sectionName func(string) string) (readable string, done func(), err error) {
	done = func() {}
	info, _ := os.Stat(path)
	if info == nil || !info.Mode().IsRegular() { // the SDK passes over what is missing
		return path, done, nil
	}
	content, err := text.ReadFile(path, maxSharedFileBytes)
	if errors.Is(err, fs.ErrPermission) { // another user's, which the aws command passes over too
		return path, done, nil
	}
	if err != nil {
		return "", done, err
	}
	plain, err := plainHeaders(string(content), sectionName)
	if err != nil {
		return "", done, fmt.Errorf("%s %w", path, err)
	}
	if plain == string(content) && int64(len(plain)) == info.Size() {
		return path, done, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", done, err
	}
	go func() {
		_, _ = writer.WriteString(plain) // it fails only once nobody reads
		_ = writer.Close()
	}()
	readable, done = fmt.Sprint(pipePrefix, reader.Fd()), func() { _ = reader.Close() }
	if _, err := os.Stat(readable); err != nil { // as on Windows
		return "", done, fmt.Errorf("save %s as UTF-8 with no byte order mark, and with plain section names such as [profile my name]", path)
	}
	return readable, done, nil
}

var (
	sectionHeader = regexp.MustCompile(`(?m)^[ \t]*\[([^\]\n]*)\][^\r\n]*`)
	loneReturn    = regexp.MustCompile(`\r([^\n]|$)`)
)

// plainHeaders rewrites the section headers. The SDK knows no quotes, and gives the
// keys under a header that it cannot read to the section above.
func plainHeaders(content string, sectionName func(string) string) (string, error) {
	if strings.ContainsRune(content, 0) {
		return "", errors.New("is not text: save it as UTF-8")
	}
	content = loneReturn.ReplaceAllString(content, "\n$1")
	lastSpelling := map[string]string{}
	for _, header := range sectionHeader.FindAllStringSubmatch(content, -1) {
		lastSpelling[sectionName(header[1])] = header[1]
	}
	if _, found := lastSpelling["DEFAULT"]; found {
		return "", errors.New("has a [DEFAULT] section, which the AWS SDK cannot read: move its settings into each profile")
	}
	return sectionHeader.ReplaceAllStringFunc(content, func(header string) string {
		written := sectionHeader.FindStringSubmatch(header)[1]
		name := sectionName(written)
		// A later spelling of a name replaces the earlier, and the SDK passes over a nameless section.
		if lastSpelling[name] != written || strings.ContainsAny(name, commentMarks) {
			return "[]"
		}
		return "[" + name + "]"
	}), nil
}

// configSection takes the shell's quotes off a name, as in [profile 'night shift'].
func configSection(written string) string {
	words, err := shellquote.Split(written)
	if err != nil || len(words) != 2 || !slices.Contains([]string{"profile", "sso-session", "services"}, words[0]) {
		return strings.TrimSpace(written)
	}
	if words[0] == "profile" && words[1] == "default" {
		return "default"
	}
	return strings.Join(words, " ")
}
