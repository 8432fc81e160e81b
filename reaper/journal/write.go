// Package journal writes down what each run does, and reads it back for later runs and for the history.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/juju-reaper/reaper/plan"
)

const journalFormat = 1

// The events of a journal, in the order in which they first appear.
const (
	EventRun     = "run"     // who, and where
	EventModel   = "model"   // a model that is to change, and later how Juju's side went
	EventPlanned = "planned" // a resource, before anything is done to it
	EventLinked  = "linked"  // a part, as the delete that erases its link is sent
	EventOutcome = "outcome" // what became of it
	EventHold    = "hold"    // a model, with the hold that was placed
	EventUnhold  = "unhold"  // a model, with the hold that was lifted
	EventNotice  = "notice"  // a model that was announced, or had its mark cleared
	EventEnd     = "end"
)

// Entry is one line of a journal.
type Entry struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Event  string    `json:"event"`

	User    string            `json:"user,omitempty"`
	Host    string            `json:"host,omitempty"`
	Purpose plan.Purpose      `json:"purpose,omitempty"`
	Scopes  []plan.Place      `json:"scopes,omitempty"`
	Tags    map[string]string `json:"tags,omitempty"`
	// Others are the models whose nameless leftovers lay about at the time.
	Others []string `json:"other_models,omitempty"`

	Model    *plan.Model `json:"model,omitempty"`
	Resource *plan.Item  `json:"resource,omitempty"`
	// Tentative marks a link that no delete has been sent to erase.
	Tentative bool `json:"tentative,omitempty"`
	ExitCode  *int `json:"exit_code,omitempty"`
}

// Writer writes one run's audit trail. Each run has a file of its own, so that
// runs never wait for each other, and a crash can tear only its own last line.
type Writer struct {
	dir    string
	header Entry
	// skew turns our time into the cloud's.
	skew time.Duration

	mu   sync.Mutex
	file *os.File
	// err is the first failure to write.
	err error
}

// WhoAmI returns the user and the host that a journal or a hold names.
func WhoAmI() (name, host string) {
	name = strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ = os.Hostname() // an audit line without a host is still worth writing
	return name, host
}

// NewWriter touches no file until the first commit.
func NewWriter(stateDir string, header Entry, skew time.Duration) *Writer {
	header.Event = EventRun
	header.User, header.Host = WhoAmI()
	return &Writer{dir: journalDir(stateDir), header: header, skew: skew}
}

// Commit makes entries durable. Nothing that they describe may be changed
// unless it succeeds.
func (j *Writer) Commit(entries ...Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil && j.err == nil {
		j.err = j.open()
		entries = slices.Insert(entries, 0, j.header)
	}
	j.write(entries...)
	if j.err == nil {
		j.err = j.file.Sync()
	}
	return j.failure()
}

func (j *Writer) open() (err error) {
	if j.dir == "" {
		return errors.New("there is no folder for it")
	}
	if err = os.MkdirAll(j.dir, privateDir); err != nil {
		return err
	}
	prune(j.dir, time.Now())
	// CreateTemp makes the file private to the user.
	j.file, err = os.CreateTemp(j.dir, time.Now().UTC().Format("20060102T150405.000Z")+"-*"+journalSuffix)
	return err
}

// Note adds entries to a journal that has been committed to.
func (j *Writer) Note(entries ...Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.write(entries...)
}

func (j *Writer) write(entries ...Entry) {
	if j.file == nil || j.err != nil {
		return
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, e := range entries {
		e.Format, e.Time = journalFormat, time.Now().Add(j.skew).UTC()
		// People keep all sorts in tags, and nothing here needs them.
		if e.Resource != nil {
			e.Resource = new(*e.Resource)
			e.Resource.Tags = nil
		}
		if j.err = encoder.Encode(e); j.err != nil {
			return
		}
	}
	_, j.err = j.file.Write(beyondASCII.ReplaceAllFunc(lines.Bytes(), escapeForJSON))
}

// beyondASCII covers what JSON lets through and a terminal would act on.
var beyondASCII = regexp.MustCompile(`[^\x00-\x7e]+`)

func escapeForJSON(text []byte) (escaped []byte) {
	for _, unit := range utf16.Encode(bytes.Runes(text)) {
		escaped = fmt.Appendf(escaped, `\u%04x`, unit)
	}
	return escaped
}

// Close ends the journal, and returns the first failure to write it.
func (j *Writer) Close(exitCode int) error {
	j.Note(Entry{Event: EventEnd, ExitCode: &exitCode})
	if j.file != nil {
		j.err = errors.Join(j.err, j.file.Close())
	}
	return j.failure()
}

func (j *Writer) failure() error {
	if j.err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the journal: %w; %s", j.err, StateDirCure)
}
