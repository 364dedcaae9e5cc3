package spec

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpctl/internal/parallel"
)

// parse returns the bodies of the pieces of one file, and the text that their ranges refer to.
func parse(source Source, name string) ([]*hclsyntax.Body, []byte, hcl.Diagnostics) {
	text, err := source.Text()
	// To HCL, a comment on the first line of such a file would be all of it.
	if first, _, _ := bytes.Cut(text, []byte("\n")); bytes.ContainsRune(bytes.TrimRight(first, "\r"), '\r') {
		err = errors.New("a line ends with a lone carriage return; save the file with LF or CRLF")
	}
	if bytes.IndexByte(text[:min(len(text), 2)], 0) >= 0 {
		err = errors.New("it is saved as UTF-16 without a byte order mark; save it as UTF-8")
	}
	if err != nil {
		return nil, nil, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Unreadable text", Detail: fmt.Sprintf("%s: %v.", name, err)}}
	}
	// A heredoc must mean the same wherever the file was saved, also at the very end of it.
	text = append(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), '\n')

	starts, err := skim(text)
	if err != nil {
		return nil, nil, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Unreadable text", Detail: fmt.Sprintf("%s, %v.", name, err)}}
	}
	bodies := make([]*hclsyntax.Body, len(starts))
	problems := make([]hcl.Diagnostics, len(starts))
	parallel.Compute(len(starts), func(i int) {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1].Byte
		}
		var file *hcl.File
		file, problems[i] = hclsyntax.ParseConfig(text[starts[i].Byte:end], name, starts[i])
		bodies[i], _ = file.Body.(*hclsyntax.Body)
	})
	return bodies, text, slices.Concat(problems...)
}
