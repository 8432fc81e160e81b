package reaper

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	journalSuffix = ".jsonl"
	// Whole files are removed, oldest first, beyond any of these.
	journalMaxAge   = 90 * 24 * time.Hour
	journalMaxBytes = 64 << 20
	journalMaxFiles = 5000

	privateDir   = 0o700
	stateDirCure = "set XDG_STATE_HOME to a folder that you can write"
)

func journalDir(stateDir string) string {
	if stateDir == "" {
		return ""
	}
	return filepath.Join(stateDir, "journal")
}

// journalFiles returns the journals in dir, oldest first.
func journalFiles(dir string) ([]fs.FileInfo, error) {
	found, err := os.ReadDir(dir)
	if dir == "" || isAbsent(dir, err) {
		return nil, nil
	}
	var files []fs.FileInfo
	for _, file := range found {
		if path := filepath.Join(dir, file.Name()); filepath.Ext(path) == journalSuffix {
			// Another run may prune a file at any time.
			if info, statErr := os.Stat(path); statErr == nil && info.Mode().IsRegular() {
				files = append(files, info)
			} else if !isAbsent(path, statErr) {
				err = cmp.Or(statErr, fmt.Errorf("%s is not a file", path))
			}
		}
	}
	return files, err
}

// isAbsent reports whether err means that nothing is at path. A link that leads
// nowhere does not: what it led to may be on a disk that is not mounted.
func isAbsent(path string, err error) bool {
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return false
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			_, err = os.Stat(path)
			return err == nil
		}
	}
	return true
}

// prune bounds the journal's growth. A file written to in the last day stays,
// since its run may be going on or may need finishing.
func prune(dir string, now time.Time) {
	files, _ := journalFiles(dir) // an unreadable folder fails the write that follows
	var size int64
	for i, file := range slices.Backward(files) {
		size += file.Size()
		age := now.Sub(file.ModTime())
		if age > journalMaxAge || (age > 24*time.Hour && (size > journalMaxBytes || len(files)-i > journalMaxFiles)) {
			_ = os.Remove(filepath.Join(dir, file.Name())) // the next run tries again
		}
	}
}
