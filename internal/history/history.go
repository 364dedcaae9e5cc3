// Package history keeps what each apply changed, so that it can be put back. A displaced entry
// may hold a secret, so the records are private and never leave the user's state folder.
package history

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpctl/internal/definitions"
	"mcpctl/internal/fault"
	"mcpctl/internal/ledger"
	"mcpctl/internal/state"
	"mcpctl/spec"
)

// Error codes.
const (
	NotFound fault.Code = "history_not_found"
	Invalid  fault.Code = "history_invalid"
)

const (
	folder        = "history"
	formatVersion = 1
)

// Record is one run that changed something. It is written before the changes are made, so
// after a failure it may name some that never happened.
type Record struct {
	FormatVersion int       `json:"format_version"`
	ID            int       `json:"id"`
	Time          time.Time `json:"time"`
	Command       string    `json:"command"`
	Spec          string    `json:"spec"`
	// Name is the spec's name attribute.
	Name string `json:"name,omitempty"`
	// Undoes is the record that a rollback undid, and Partial is set if it left some of that.
	Undoes    int        `json:"undoes,omitempty"`
	Partial   bool       `json:"partial,omitempty"`
	Files     []File     `json:"files,omitempty"`
	Artifacts []Artifact `json:"artifacts,omitempty"`
	// Definitions are those that the entries named before. A project keeps only current ones.
	Definitions []definitions.Stored `json:"definitions,omitempty"`
}

// File is the changes in one client config.
type File struct {
	Client string     `json:"client"`
	Type   string     `json:"type"`
	Scope  spec.Scope `json:"scope"`
	Path   string     `json:"path"`
	Steps  []Step     `json:"steps"`
}

// Step is the change of one entry.
type Step struct {
	Server string `json:"server"`
	// Plugin is the one that the new entry comes from, if any.
	Plugin string `json:"plugin,omitempty"`
	// Action is empty where the entry was only adopted.
	Action string `json:"action,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Before is the entry as JSON, and Source as it stood in the file. Both are empty if there was none.
	Before string   `json:"before,omitempty"`
	Source Verbatim `json:"source,omitempty"`
	// Was is the ledger's record before, if it had one.
	Was *ledger.Entry `json:"was,omitempty"`
	// Digest and Claims describe the entry afterwards. Digest is empty if there is none.
	Digest string   `json:"digest,omitempty"`
	Claims []string `json:"claims,omitempty"`
}

// Artifact is the change of a generated file or a link.
type Artifact struct {
	Client string     `json:"client"`
	Server string     `json:"server,omitempty"`
	Scope  spec.Scope `json:"scope"`
	Path   string     `json:"path"`
	Action string     `json:"action"`
	Reason string     `json:"reason,omitempty"`
	IsLink bool       `json:"is_link,omitempty"`
	// Ledger is the scope of the ledger that records it.
	Ledger spec.Scope `json:"ledger"`
	// Content or Link is what was there before.
	Content []byte           `json:"content,omitempty"`
	Link    string           `json:"link,omitempty"`
	Was     *ledger.Artifact `json:"was,omitempty"`
	// Digest describes it afterwards, and is empty if it was removed.
	Digest string `json:"digest,omitempty"`
}

func name(id int) string { return filepath.Join(folder, strconv.Itoa(id)+".json") }

// IDs lists the records, oldest first.
func IDs(user state.Place) ([]int, error) {
	files, err := os.ReadDir(filepath.Join(user.Dir, folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Invalid.Errorf("%w", err)
	}
	var ids []int
	for _, file := range files {
		if id, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".json")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// Append stores r under the next id. The caller holds the state lock.
func Append(user state.Place, r *Record) error {
	ids, err := IDs(user)
	if err != nil {
		return err
	}
	r.FormatVersion, r.ID = formatVersion, slices.Max(append(ids, 0))+1
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return user.Write(name(r.ID), append(content, '\n'))
}

// Withdraw deletes the record of a run that turned out to change nothing.
func Withdraw(user state.Place, id int) error { return user.Write(name(id), nil) }

// Load reads one record.
func Load(user state.Place, id int) (*Record, error) {
	content, err := user.Read(name(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, NotFound.Errorf("there is no history record %d", id).WithHint("`mcpctl history` lists them")
	}
	var r Record
	if err == nil {
		err = json.Unmarshal(content, &r)
	}
	if err == nil {
		err = state.CheckVersion(r.FormatVersion, formatVersion)
	}
	if err != nil {
		return nil, Invalid.Errorf("%s: %w", filepath.Join(user.Dir, name(id)), err).WithHint("restore the file, or delete it")
	}
	return &r, nil
}
