// Package clientfile reads a client's config as it really is. It never writes.
package clientfile

import (
	"errors"
	"io/fs"

	"mcpctl/internal/edit"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/safefile"
	"mcpctl/providers"
)

// MaxSize limits a client's config.
const MaxSize = 256 << 20

// Error codes.
const (
	Invalid    fault.Code = "config_invalid"
	Unreadable fault.Code = "config_unreadable"
	TooLarge   fault.Code = "config_too_large"
	ReadOnly   fault.Code = "config_read_only"
)

// File is a client's config at one moment.
type File struct {
	Provider *providers.Provider
	// Path is where the client looks, and Resolved is that without links.
	Path, Resolved string
	Exists         bool
	Content        []byte
	// Document is nil if Err is set. A file that is only missing has an empty one.
	Document *edit.Document
	Err      error
}

// At names the file at path. It is not read yet.
func At(provider *providers.Provider, path string) *File {
	resolved, err := safefile.Resolve(path)
	if err != nil {
		resolved = path // Reading it fails in the same way, and says so.
	}
	return &File{Provider: provider, Path: path, Resolved: resolved}
}

// Read fills in f from the disk, and returns it.
func (f *File) Read() *File {
	f.Content, f.Exists, f.Err = Content(f.Path)
	if f.Err == nil {
		f.parse()
	}
	return f
}

// With returns the same file with other content.
func (f *File) With(content []byte, exists bool) *File {
	other := &File{Provider: f.Provider, Path: f.Path, Resolved: f.Resolved, Content: content, Exists: exists}
	other.parse()
	return other
}

func (f *File) parse() {
	files := &f.Provider.Files
	var err error
	if f.Document, err = edit.Open(files.Syntax, f.Content, files.Key); err != nil {
		f.Err = Invalid.Errorf("%s is not valid %s for %s: %w", f.Path, files.Syntax, f.Provider.ID, err).
			WithHint("fix the file; mcpctl has not touched it")
	}
}

// Content returns the bytes at path. Only a file that is not there counts as empty.
func Content(path string) (content []byte, exists bool, err error) {
	content, err = safefile.Read(path, MaxSize)
	_, tooLarge := errors.AsType[*safefile.TooLargeError](err)
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return content, err == nil, nil
	case tooLarge:
		return nil, true, TooLarge.Errorf("%w", err).WithHint("shrink the file; mcpctl has not touched it")
	default:
		return nil, true, Unreadable.Errorf("%w", err).WithHint("check the file's owner and permissions")
	}
}

// CheckWritable says why f could not be changed.
func (f *File) CheckWritable(h host.Host) error {
	err := safefile.CheckWritable(f.Resolved)
	for _, name := range f.Provider.Files.FrozenBy {
		if h.Getenv(name) == "1" {
			err = errors.New(name + " makes " + f.Path + " read-only")
		}
	}
	if err != nil {
		return ReadOnly.Errorf("%w", err).
			WithHint("make it writable; if Nix or another tool generates it, give that the output of `mcpctl export --format %s`", f.Provider.ID)
	}
	return nil
}
