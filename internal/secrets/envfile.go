package secrets

import (
	"bytes"
	"errors"
	"io/fs"
	"unicode/utf8"

	"github.com/hashicorp/go-envparse"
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
		variables, err := envparse.Parse(bytes.NewReader(text))
		if parseErr, ok := errors.AsType[*envparse.ParseError](err); ok {
			// The parser's own words can quote part of a value.
			return nil, EnvFileInvalid.Errorf("%s:%d: not a NAME=value line", path, parseErr.Line).
				WithHint(`keep each value on one line, in 'single quotes', or in "double quotes" with \n, \" and \\`)
		} else if err != nil {
			return nil, EnvFileInvalid.Errorf("%s: %w", path, err)
		}
		for name, value := range variables {
			// Besides a file in another encoding, this catches the parser cutting in half a
			// non-ASCII character that a comment follows.
			if !utf8.ValidString(value) {
				return nil, EnvFileInvalid.Errorf("%s: cannot read the value of %s as text", path, name).
					WithHint("save the file as UTF-8, and move a comment after this value to a line of its own")
			}
			merged[name] = value
		}
	}
	return merged, nil
}
