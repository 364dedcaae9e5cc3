package spec

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

// MaxDepth limits how deeply blocks, brackets and operators may nest.
const MaxDepth = 200

// pieceSize is how much source one parser call gets. Small pieces keep its tokens in the cache.
const pieceSize = 1 << 10

// outline skims HCL source before the real parser sees it. That parser recurses without a
// limit, and works on one core; so this finds nesting that is too deep, and the lines between
// top-level items where the source can be cut. It knows just enough to skip comments and strings.
type outline struct {
	src       []byte
	at        int
	cuts      []int
	pieceSize int
	// refusal says what is wrong at at.
	refusal string
}

// skim returns where each piece of src starts, or why the parser must not see it.
func skim(src []byte) (pieces []hcl.Pos, err error) {
	o := outline{src: src, cuts: []int{0}, pieceSize: pieceSize}
	for o.at < len(src) && o.refusal == "" {
		o.code(0)
	}
	if o.refusal != "" {
		return nil, fmt.Errorf("line %d: %s", 1+bytes.Count(src[:o.at], []byte("\n")), o.refusal)
	}
	last := hcl.InitialPos
	for _, cut := range o.cuts {
		last = hcl.Pos{Line: last.Line + bytes.Count(src[last.Byte:cut], []byte("\n")), Column: 1, Byte: cut}
		pieces = append(pieces, last)
	}
	return pieces, nil
}

// code skips to the bracket that closes this level.
func (o *outline) code(depth int) {
	operators := 0 // in the current expression; each may be one more level of its tree
	for o.at < len(o.src) && o.refusal == "" {
		if depth+operators > MaxDepth {
			o.refusal = fmt.Sprintf("blocks and expressions may nest %d levels deep", MaxDepth)
			return
		}
		c := o.src[o.at]
		o.at++
		switch {
		case c == '#' || c == '/' && o.peek(0) == '/':
			o.skipTo("\n")
		case c == '/' && o.peek(0) == '*':
			o.at++
			o.skipTo("*/")
			o.at = min(o.at+2, len(o.src))
		case c >= utf8.RuneSelf:
			// The parser would take the bytes after a broken character, even a quote, into a name.
			_, size := utf8.DecodeRune(o.src[o.at-1:])
			if o.at += size - 1; size == 1 {
				o.refusal = "this is not UTF-8; save the file as UTF-8"
			}
		case c == '"':
			o.template(depth+operators, nil)
		case c == '<' && o.peek(0) == '<':
			start := o.at
			o.skipTo("\n")
			o.template(depth+operators, bytes.Trim(o.src[start:o.at], "<- \t"))
		case c == '{' || c == '[' || c == '(':
			o.code(depth + operators + 1)
		case c == '}' || c == ']' || c == ')':
			return
		case c == '\n':
			if depth == 0 && o.at-o.cuts[len(o.cuts)-1] >= o.pieceSize {
				o.cuts = append(o.cuts, o.at)
			}
		case c == '=' && o.peek(0) == '=', c == '!', c == '<', c == '>':
			operators++
			if o.peek(0) == '=' {
				o.at++
			}
		case c == ',' || c == '=':
			operators = 0
		case c == '?', c == '+', c == '*', c == '/', c == '%', c == '&' && o.peek(0) == '&', c == '|' && o.peek(0) == '|',
			c == '-' && o.peek(-2)|0x20-'a' >= 26: // After a letter, a dash is part of a name.
			operators++
		}
	}
}

// template skips to the end of a quoted string, or of the heredoc that marker ends.
func (o *outline) template(depth int, marker []byte) {
	for o.at < len(o.src) && o.refusal == "" {
		c := o.src[o.at]
		o.at++
		switch {
		case marker == nil && (c == '"' || c == '\n'):
			return
		case marker == nil && c == '\\', (c == '$' || c == '%') && o.peek(0) == c && o.peek(1) == '{':
			o.at = min(o.at+1, len(o.src))
		case (c == '$' || c == '%') && o.peek(0) == '{':
			o.at++
			start := o.at
			o.code(depth + 1)
			if word := bytes.TrimLeft(o.src[start:o.at], "~ \t\n"); c == '%' && bytes.HasPrefix(word, []byte("end")) {
				depth = max(depth-1, 0)
			} else if c == '%' && !bytes.HasPrefix(word, []byte("else")) {
				depth++
			}
		case c == '\n':
			if line, _, _ := bytes.Cut(o.src[o.at:], []byte("\n")); bytes.Equal(bytes.TrimSpace(line), marker) {
				o.at += len(line)
				return
			}
		}
	}
}

func (o *outline) peek(offset int) byte {
	if i := o.at + offset; i >= 0 && i < len(o.src) {
		return o.src[i]
	}
	return 0
}

func (o *outline) skipTo(end string) {
	if i := bytes.Index(o.src[o.at:], []byte(end)); i >= 0 {
		o.at += i
	} else {
		o.at = len(o.src)
	}
}
