package checks

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/deputy/deputy/internal/round"
)

// lifetime bounds the harm of what a key cannot hold, such as an upgraded compiler.
const lifetime = 24 * time.Hour

// Cache is a folder of one project's passing results on trees that no agent has touched.
// A failure is never kept: its cause may be the moment's, such as a database that is down.
type Cache string

// Key is what a result depends on.
type Key struct {
	Tree    string   `json:"tree"`
	Command string   `json:"command"`
	Setup   []string `json:"setup"`
	Copy    []string `json:"copy"`
	JUnit   []string `json:"junit"`
	// What a check may reach can decide how it ends.
	Confined bool     `json:"confined,omitempty"`
	Readable []string `json:"readable,omitempty"`
	Writable []string `json:"writable,omitempty"`
}

func (c Cache) file(key Key) string {
	encoded, _ := json.Marshal(key) // plain data
	return filepath.Join(string(c), fmt.Sprintf("%x.json", sha256.Sum256(encoded)))
}

// Get returns nil unless there is a fresh and readable result.
func (c Cache) Get(key Key) *Result {
	var result Result
	if expired(c.file(key)) || round.ReadJSON(c.file(key), &result) != nil || !worthKeeping(&result) {
		return nil
	}
	return &result
}

// KeptAt returns when a result was put.
func (c Cache) KeptAt(key Key) time.Time {
	info, err := os.Stat(c.file(key))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Put keeps a result that passed, and drops those that have expired.
func (c Cache) Put(key Key, result *Result) error {
	if !worthKeeping(result) {
		return nil
	}
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(string(c)) // tidying can wait
	for _, entry := range entries {
		if file := filepath.Join(string(c), entry.Name()); expired(file) {
			os.Remove(file)
		}
	}
	return round.WriteJSON(c.file(key), result)
}

func worthKeeping(result *Result) bool { return result.Complete() && !result.Failing() }

func expired(file string) bool {
	info, err := os.Stat(file)
	return err != nil || time.Since(info.ModTime()).Abs() > lifetime
}
