package spec

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Block is a block to write. Its source is laid out as Format would.
type Block struct {
	Type, Label string
	Attributes  []Attribute
	Blocks      []Block
}

// Attribute is one attribute of a Block.
type Attribute struct {
	Name  string
	Value Expression
}

// Set adds an attribute.
func (b *Block) Set(name string, value Expression) {
	b.Attributes = append(b.Attributes, Attribute{name, value})
}

// SetWord adds a string, unless it is empty.
func (b *Block) SetWord(name, word string) {
	if word != "" {
		b.Set(name, Quote(word))
	}
}

// SetCount adds a number, unless it is zero.
func (b *Block) SetCount(name string, count int) {
	if count != 0 {
		b.Set(name, Expression(strconv.Itoa(count)))
	}
}

// SetWords adds a list, unless it is nil.
func (b *Block) SetWords(name string, words []string) {
	if words != nil {
		b.Set(name, List(words...))
	}
}

func (b Block) String() string {
	var out strings.Builder
	b.write(&out, "")
	return out.String()
}

func (b Block) write(out *strings.Builder, indent string) {
	out.WriteString(indent + b.Type)
	if b.Label != "" {
		out.WriteString(" " + string(Quote(b.Label)))
	}
	if len(b.Attributes)+len(b.Blocks) == 0 {
		out.WriteString(" {}\n")
		return
	}
	out.WriteString(" {\n")
	writeAttributes(out, b.Attributes, indent+indentation)
	for i, inner := range b.Blocks {
		if i+len(b.Attributes) > 0 {
			out.WriteByte('\n')
		}
		inner.write(out, indent+indentation)
	}
	out.WriteString(indent + "}\n")
}

// writeAttributes lines up the equals signs of neighbours that take one line each.
func writeAttributes(out *strings.Builder, attributes []Attribute, indent string) {
	isLong := func(a Attribute) bool { return strings.Contains(string(a.Value), "\n") }
	for len(attributes) > 0 {
		count := slices.IndexFunc(attributes, isLong)
		if count < 0 {
			count = len(attributes)
		}
		run, width := attributes[:max(count, 1)], 0
		for _, a := range run {
			width = max(width, utf8.RuneCountInString(a.Name))
		}
		for _, a := range run {
			out.WriteString(indent + a.Name + strings.Repeat(" ", width-utf8.RuneCountInString(a.Name)) + " = ")
			out.WriteString(strings.ReplaceAll(string(a.Value), "\n", "\n"+indent) + "\n")
		}
		attributes = attributes[len(run):]
	}
}

// Block returns the block that declares s.
func (s *Secret) Block() Block {
	b := Block{Type: "secret", Label: s.Name}
	b.SetWord("file", s.File)
	b.SetWords("command", s.Command)
	b.SetWord("keyring", s.Keyring)
	return b
}

// Server returns the block that declares s. Each override holds only what differs from s.
func (w Writer) Server(s *Server) Block {
	b := w.body(s)
	own := b
	b.Type, b.Label = "server", s.Name
	b.SetWords("clients", s.Clients)
	for _, client := range slices.Sorted(maps.Keys(s.Overrides)) {
		override := difference(own, w.body(s.Overrides[client]))
		if override.Type, override.Label = "override", client; len(override.Attributes)+len(override.Blocks) > 0 {
			b.Blocks = append(b.Blocks, override)
		}
	}
	return b
}

// body has the source of the server as its first attribute.
func (w Writer) body(s *Server) Block {
	var b Block
	switch {
	case s.Package != nil:
		b.Set(string(s.Package.Ecosystem), Quote(s.Package.Request))
	case s.Transport == Stdio:
		b.Set("command", w.Text(s.Command))
	default:
		b.Set("url", w.Text(s.URL))
	}
	if s.Transport == SSE || s.Transport == HTTP && s.Package != nil || s.Transport == WebSocket && scheme(s.URL) == "" {
		b.SetWord("transport", string(s.Transport))
	}
	if len(s.Args) > 0 {
		b.Set("args", w.Texts(s.Args))
	}
	if len(s.Env) > 0 {
		b.Set("env", w.Pairs(s.Env))
	}
	w.setText(&b, "cwd", s.Cwd)
	b.SetWords("pass_env", s.PassEnv)
	if len(s.Headers) > 0 {
		b.Set("headers", w.Pairs(s.Headers))
	}
	if s.Timeout%time.Second == 0 && s.Timeout > 0 {
		b.SetWord("timeout", strconv.Itoa(int(s.Timeout/time.Second))+"s")
	} else if s.Timeout > 0 {
		b.SetWord("timeout", s.Timeout.String())
	}
	if s.Launch != Auto {
		b.SetWord("launch", string(s.Launch))
	}
	if s.Tools.Restricts() {
		tools := Block{Type: "tools"}
		tools.SetWords("allow", s.Tools.Allow)
		tools.SetWords("deny", s.Tools.Deny)
		if s.Tools.Pin {
			tools.Set("pin", "true")
		}
		b.Blocks = append(b.Blocks, tools)
	}
	if o := s.OAuth; o != nil {
		oauth := Block{Type: "oauth"}
		w.setText(&oauth, "client_id", o.ClientID)
		w.setText(&oauth, "client_secret", o.ClientSecret)
		oauth.SetWords("scopes", o.Scopes)
		oauth.SetCount("callback_port", o.CallbackPort)
		w.setText(&oauth, "client_metadata_url", o.ClientMetadataURL)
		b.Blocks = append(b.Blocks, oauth)
	}
	return b
}

func (w Writer) setText(b *Block, name string, text Text) {
	if len(text) > 0 {
		b.Set(name, w.Text(text))
	}
}

// difference returns the override that overlay turns base into wanted with. An oauth block
// cannot be taken away, so a base has one only if all its remote overrides do.
func difference(base, wanted Block) Block {
	var override Block
	source := wanted.Attributes[0].Name
	for _, a := range wanted.Attributes {
		if !slices.Contains(base.Attributes, a) {
			override.Attributes = append(override.Attributes, a)
		}
	}
	for _, a := range base.Attributes[1:] {
		if applies(a.Name, source) && !slices.ContainsFunc(wanted.Attributes, func(other Attribute) bool { return other.Name == a.Name }) {
			override.Set(a.Name, "null")
		}
	}
	for _, kind := range []string{"tools", "oauth"} {
		if inner := wanted.inner(kind); applies(kind, source) && !slices.Equal(inner.Attributes, base.inner(kind).Attributes) {
			override.Blocks = append(override.Blocks, inner)
		}
	}
	return override
}

// inner returns the block of that type, or an empty one.
func (b Block) inner(kind string) Block {
	if i := slices.IndexFunc(b.Blocks, func(inner Block) bool { return inner.Type == kind }); i >= 0 {
		return b.Blocks[i]
	}
	return Block{Type: kind}
}

// Block returns the block that declares c.
func (c *Codemode) Block() Block {
	b := Block{Type: "codemode"}
	b.SetWord("out_dir", c.OutDir)
	b.SetWords("servers", c.Servers)
	if c := c.Compaction; c != nil {
		inner := Block{Type: "compaction"}
		inner.SetWord("strategy", c.Strategy)
		inner.SetCount("tokens", c.Tokens)
		inner.SetCount("bytes", c.Bytes)
		inner.SetCount("truncate_length", c.TruncateLength)
		inner.SetCount("summary_max_length", c.SummaryMaxLength)
		inner.SetWord("persist_dir", c.PersistDir)
		b.Blocks = append(b.Blocks, inner)
	}
	return b
}
