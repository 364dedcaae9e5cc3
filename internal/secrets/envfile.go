package secrets

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpctl/internal/safefile"
)

// sizeLimit bounds an env file, a secret's file and a secret command's output.
const sizeLimit = 1 << 20

// decode drops a byte order mark, and turns UTF-16, which PowerShell writes, into UTF-8.
func decode(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}

func readText(path string) ([]byte, error) {
	content, err := safefile.Read(path, sizeLimit)
	if err != nil {
		return nil, err
	}
	return decode(content)
}

func (r *Resolver) readEnvFiles() (map[string]string, error) {
	merged := map[string]string{}
	for _, file := range r.EnvFiles {
		path := r.Host.Resolve(r.Dir, file)
		text, err := readText(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, EnvFileInvalid.Errorf("cannot read an env file: %w", err)
		}
		if err := parseEnv(path, string(text), merged); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

const blanks = " \t"

// parseEnv adds an env file's variables. The libraries for this change values in silence: they
// expand a $, cut at a # or drop the quotes within JSON.
func parseEnv(path, text string, variables map[string]string) error {
	if strings.Contains(text, "\x00") {
		return EnvFileInvalid.Errorf("%s holds a NUL byte, as UTF-16 without a byte order mark does", path).WithHint("save the file as UTF-8")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for rest := text; ; {
		if rest = strings.TrimLeft(rest, blanks+"\n"); rest == "" {
			return nil
		}
		if rest[0] == '#' {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		name, value, after, ok := cutAssignment(rest)
		if !ok {
			return EnvFileInvalid.Errorf("%s:%d: not a NAME=value line", path, 1+strings.Count(text[:len(text)-len(rest)], "\n")).
				WithHint(`put the whole value in 'single quotes', or in "double quotes" with \n, \" and \\`)
		}
		if !utf8.ValidString(rest[:len(rest)-len(after)]) {
			return EnvFileInvalid.Errorf("%s: cannot read the value of %s as text", path, name).WithHint("save the file as UTF-8")
		}
		variables[name], rest = value, after
	}
}

// cutAssignment reads NAME=value from the start of text, and returns the lines after it.
func cutAssignment(text string) (name, value, rest string, ok bool) {
	name, rest, ok = strings.Cut(text, "=")
	words := strings.Fields(name)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !ok || len(words) != 1 || strings.Contains(name, "\n") {
		return "", "", "", false
	}
	if quoted := strings.TrimLeft(rest, blanks); strings.HasPrefix(quoted, "'") || strings.HasPrefix(quoted, `"`) {
		value, rest, ok = cutQuoted(quoted)
		tail, after, _ := strings.Cut(rest, "\n")
		tail = strings.TrimLeft(tail, blanks)
		return words[0], value, after, ok && (tail == "" || tail[0] == '#')
	}
	value, rest, _ = strings.Cut(rest, "\n")
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, "\t#")
	return words[0], strings.Trim(value, blanks), rest, true
}

// cutQuoted reads the string that text starts with, which may span lines.
func cutQuoted(text string) (value, rest string, ok bool) {
	if text[0] == '\'' {
		return strings.Cut(text[1:], "'")
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			// Once escaped for JSON, a line end or a tab would pair up with this backslash.
			if i++; i < len(text) && text[i] < ' ' {
				return "", "", false
			}
		case '"':
			asJSON := strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(text[:i+1])
			err := json.Unmarshal([]byte(asJSON), &value)
			return value, text[i+1:], err == nil
		}
	}
	return "", "", false
}
