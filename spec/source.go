package spec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/safefile"
)

// FileName is what a spec is called unless -f says otherwise.
const FileName = "mcp.hcl"

// MaxSize limits a spec, with its mcp.d folder.
const MaxSize = 16 << 20

// Error codes.
const (
	NotFound fault.Code = "spec_not_found"
	Invalid  fault.Code = "spec_invalid"
	TooLarge fault.Code = "spec_too_large"
)

// Source is one file of a spec, as it was saved.
type Source struct {
	Path    string
	Content []byte
}

// Find returns the absolute path of the spec: the one given, else MCPCTL_FILE, else the
// nearest mcp.hcl at or above the working directory, else the one in ~/.config/mcpctl.
func Find(given string, h host.Host) (string, error) {
	if given == "" {
		given = h.Getenv("MCPCTL_FILE")
	}
	cwd, err := os.Getwd()
	if given != "" {
		path := h.Resolve(cwd, given)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, FileName)
		}
		return path, nil
	}
	for dir := cwd; err == nil; dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, FileName); exists(path) {
			return path, nil
		}
		if filepath.Dir(dir) == dir {
			break
		}
	}
	for _, config := range []string{h.XDGConfig(), h.InHome(".config")} {
		if path := filepath.Join(config, "mcpctl", FileName); exists(path) {
			return path, nil
		}
	}
	return "", NotFound.Errorf("no %s here, in a folder above, or in ~/.config/mcpctl", FileName).
		WithHint("run `mcpctl init` to write one, or name one with -f")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsPart reports whether a file with this name in mcp.d belongs to the spec. Hidden files
// are editors' leftovers.
func IsPart(name string) bool {
	return strings.HasSuffix(name, ".hcl") && !strings.HasPrefix(name, ".")
}

// Read returns the spec at path, followed by the files of the mcp.d folder beside it.
func Read(path string) ([]Source, error) { return readWithParts(path, path) }

// ReadParts is Read for a spec whose main file is not written yet, and so is empty.
func ReadParts(path string) ([]Source, error) {
	parts, err := readWithParts(path)
	return append([]Source{{Path: path}}, parts...), err
}

// readWithParts reads paths, and then the mcp.d folder of the spec at path.
func readWithParts(path string, paths ...string) ([]Source, error) {
	partsDir := filepath.Join(filepath.Dir(path), "mcp.d")
	parts, err := os.ReadDir(partsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Invalid.Errorf("%w", err)
	}
	for _, part := range parts {
		if IsPart(part.Name()) && !part.IsDir() {
			paths = append(paths, filepath.Join(partsDir, part.Name()))
		}
	}
	sources := make([]Source, len(paths))
	room := int64(MaxSize)
	for i, path := range paths {
		if err := checkLink(path); err != nil {
			return nil, err
		}
		if sources[i], err = readSource(path, room); err != nil {
			return nil, err
		}
		room -= int64(len(sources[i].Content))
	}
	return sources, nil
}

// checkLink keeps a link in a stranger's repository from passing a private file off as a spec,
// whose lines the errors would then quote.
func checkLink(path string) error {
	if _, err := os.Readlink(path); err != nil || filepath.Ext(path) != ".hcl" {
		return nil //nolint:nilerr // It is no link.
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && filepath.Ext(target) != ".hcl" {
		return Invalid.Errorf("%s is a link to %s, which is not an .hcl file", path, target).WithHint("if that is a spec, give it a name that ends in .hcl")
	}
	return nil
}

func readSource(path string, room int64) (Source, error) {
	content, err := safefile.Read(path, room)
	if _, over := errors.AsType[*safefile.TooLargeError](err); over {
		return Source{}, TooLarge.Errorf("%s takes the spec over the limit of %d MiB", path, MaxSize>>20).
			WithHint("check that this is the right file")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Source{}, NotFound.Errorf("%s does not exist", path).WithHint("check the path, or run `mcpctl init` to write a spec")
	}
	if err != nil {
		return Source{}, Invalid.Errorf("%w", err)
	}
	return Source{path, content}, nil
}

// Text returns the content as UTF-8 without a byte order mark. Line ends stay as they are.
func (s Source) Text() ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), s.Content)
	return text, err
}
