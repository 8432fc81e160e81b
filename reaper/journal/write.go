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
func (w *Writer) Commit(entries ...Entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil && w.err == nil {
		w.err = w.open()
		entries = slices.Insert(entries, 0, w.header)
	}
	w.write(entries...)
	if w.err == nil {
		w.err = w.file.Sync()
	}
	return w.failure()
}

func (w *Writer) open() (err error) {
	if w.dir == "" {
		return errors.New("there is no folder for it")
	}
	if err = os.MkdirAll(w.dir, privateDir); err != nil {
		return err
	}
	prune(w.dir, time.Now())
	// CreateTemp makes the file private to the user.
	w.file, err = os.CreateTemp(w.dir, time.Now().UTC().Format("20060102T150405.000Z")+"-*"+journalSuffix)
	return err
}

// Note adds entries to a journal that has been committed to.
func (w *Writer) Note(entries ...Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.write(entries...)
}

func (w *Writer) write(entries ...Entry) {
	if w.file == nil || w.err != nil {
		return
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, e := range entries {
		e.Format = journalFormat
		e.Time = time.Now().Add(w.skew).UTC()
		// People keep all sorts in tags, and nothing here needs them.
		if e.Resource != nil {
			e.Resource = new(*e.Resource)
			e.Resource.Tags = nil
		}
		if w.err = encoder.Encode(e); w.err != nil {
			return
		}
	}
	_, w.err = w.file.Write(beyondASCII.ReplaceAllFunc(lines.Bytes(), escapeForJSON))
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
func (w *Writer) Close(exitCode int) error {
	w.Note(Entry{Event: EventEnd, ExitCode: &exitCode})
	if w.file != nil {
		w.err = errors.Join(w.err, w.file.Close())
	}
	return w.failure()
}

func (w *Writer) failure() error {
	if w.err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the journal: %w; %s", w.err, StateDirCure)
}
