package reaper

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
	eventRun     = "run"     // who, and where
	eventModel   = "model"   // a model that is to change, and later how Juju's side went
	eventPlanned = "planned" // a resource, before anything is done to it
	eventLinked  = "linked"  // a part, as the delete that erases its link is sent
	eventOutcome = "outcome" // what became of it
	eventHold    = "hold"    // a model, with the hold that was placed
	eventUnhold  = "unhold"  // a model, with the hold that was lifted
	eventNotice  = "notice"  // a model that was announced, or had its mark cleared
	eventEnd     = "end"
)

// entry is one line of a journal.
type entry struct {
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

// journal is one run's audit trail. Each run has a file of its own, so that
// runs never wait for each other, and a crash can tear only its own last line.
type journal struct {
	dir    string
	header entry
	// skew turns our time into the cloud's.
	skew time.Duration

	mu   sync.Mutex
	file *os.File
	// err is the first failure to write.
	err error
}

func whoAmI() (name, host string) {
	name = strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ = os.Hostname() // an audit line without a host is still worth writing
	return name, host
}

// newJournal touches no file until the first commit.
func newJournal(stateDir string, header entry, skew time.Duration) *journal {
	header.Event = eventRun
	header.User, header.Host = whoAmI()
	return &journal{dir: journalDir(stateDir), header: header, skew: skew}
}

// commit makes entries durable. Nothing that they describe may be changed
// unless it succeeds.
func (j *journal) commit(entries []entry) error {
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

func (j *journal) open() (err error) {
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

// note adds entries to a journal that has been committed to.
func (j *journal) note(entries ...entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.write(entries...)
}

func (j *journal) write(entries ...entry) {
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

// close ends the journal, and returns the first failure to write it.
func (j *journal) close(exitCode int) error {
	j.note(entry{Event: eventEnd, ExitCode: &exitCode})
	if j.file != nil {
		j.err = errors.Join(j.err, j.file.Close())
	}
	return j.failure()
}

func (j *journal) failure() error {
	if j.err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the journal: %w; %s", j.err, stateDirCure)
}
