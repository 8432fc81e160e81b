package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/juju-reaper/reaper/config/text"
)

const (
	journalSuffix = ".jsonl"
	// Whole files are removed, oldest first, beyond any of these.
	journalMaxAge   = 90 * 24 * time.Hour
	journalMaxBytes = 64 << 20
	journalMaxFiles = 5000

	privateDir = 0o700
	// StateDirCure is the advice for a state folder that cannot be written.
	StateDirCure = "set XDG_STATE_HOME to a folder that you can write"
)

// eachFile visits journals, and returns an error for each that it could not read or that visit refused.
func eachFile(dir string, files []fs.FileInfo, visit func(journal []byte) error) (errs []error) {
	for _, info := range files {
		path := filepath.Join(dir, info.Name())
		journal, err := text.ReadFile(path, maxJournalBytes)
		if err == nil {
			err = visit(journal)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // else another run has pruned it
			errs = append(errs, fmt.Errorf("%s: %w", path, err))
		}
	}
	return errs
}

// recent leaves out the files that are too old to prove anything.
func recent(files []fs.FileInfo) []fs.FileInfo {
	return slices.DeleteFunc(files, func(info fs.FileInfo) bool { return time.Since(info.ModTime()) > memorySpan })
}

func journalDir(stateDir string) string {
	if stateDir == "" {
		return ""
	}
	return filepath.Join(stateDir, "journal")
}

// journalFiles returns the journals in dir, oldest first.
func journalFiles(dir string) ([]fs.FileInfo, error) {
	if exists, err := text.Exists(dir); dir == "" || !exists {
		return nil, err
	}
	found, err := os.ReadDir(dir)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, nil // a file in the folder's place fails the first write
	}
	var files []fs.FileInfo
	for _, file := range found {
		if path := filepath.Join(dir, file.Name()); filepath.Ext(path) == journalSuffix {
			if info, statErr := os.Stat(path); statErr == nil {
				files = append(files, info)
			} else if _, hidden := text.Exists(path); hidden != nil { // else another run has pruned it
				err = hidden
			}
		}
	}
	return files, err
}

// prune bounds the journal's growth. A file written to in the last day stays,
// since its run may be going on or may need finishing.
func prune(dir string, now time.Time) {
	files, _ := journalFiles(dir) // an unreadable folder fails the write that follows
	var size int64
	for i, file := range slices.Backward(files) {
		size += file.Size()
		age := now.Sub(file.ModTime())
		overLimit := size > journalMaxBytes || len(files)-i > journalMaxFiles
		surplus := overLimit && age > 24*time.Hour
		if surplus || age > journalMaxAge {
			_ = os.Remove(filepath.Join(dir, file.Name())) // the next run tries again
		}
	}
}
