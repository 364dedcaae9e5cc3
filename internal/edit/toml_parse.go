package edit

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/pelletier/go-toml/v2/unstable"

	"mcpctl/internal/value"
)

// tomlOrigin says how a key came to be, which decides who may add to it.
type tomlOrigin uint8

const (
	tomlImplied tomlOrigin = iota // by the header of a table inside it
	tomlHeader
	tomlDotted
	tomlTableArray
	tomlAssigned
)

// tomlNode is a key of a document that is still being read.
type tomlNode struct {
	key    string
	origin tomlOrigin
	depth  int
	value  value.Value // if assigned

	count             int
	first, last, next *tomlNode
	index             map[string]*tomlNode // once there are many children
}

func (n *tomlNode) child(key string) *tomlNode {
	if n.index != nil {
		return n.index[key]
	}
	c := n.first
	for c != nil && c.key != key {
		c = c.next
	}
	return c
}

// tomlReader builds values from the parser's nodes and checks what the parser does not:
// repeated keys, ranges and depth. The library's own decoder is quadratic in sibling keys.
type tomlReader struct {
	builder
	text  string
	nodes slab[tomlNode]
	// offset is where the key being read starts.
	offset int
}

// tomlStatement is a header or an assignment. It is valid only during the call that gets it.
type tomlStatement struct {
	node *unstable.Node
	// keys lead from the root; the first sectionDepth of them come from a header.
	keys         []string
	sectionDepth int
	// start and end lie in the first and the last line.
	start, end int
}

const tomlRepeatedKey = "the key is already defined"

func decodeTOML(text string) (value.Value, error) { return readTOML(text, func(tomlStatement) {}) }

func readTOML(text string, visit func(tomlStatement)) (value.Value, error) {
	r := tomlReader{text: text}
	var parser unstable.Parser
	parser.Reset(unsafe.Slice(unsafe.StringData(text), len(text)))
	root := &tomlNode{depth: 1}
	section := root
	var s tomlStatement
	for parser.NextExpression() {
		s.node = parser.Expression()
		var err error
		if s.node.Kind == unstable.KeyValue {
			s.keys = appendKeys(s.keys[:s.sectionDepth], s.node)
			s.start, s.end = int(s.node.Raw.Offset), int(s.node.Raw.Offset+s.node.Raw.Length)
			err = r.assign(section, s.keys[s.sectionDepth:], s.node)
		} else {
			s.keys = appendKeys(s.keys[:0], s.node)
			r.offset = int(s.node.Child().Raw.Offset)
			s.sectionDepth, s.start, s.end = len(s.keys), r.offset, r.offset
			section, err = r.openSection(root, s.keys, s.node.Kind == unstable.ArrayTable)
		}
		if err != nil {
			return value.Value{}, err
		}
		visit(s)
	}
	if failure, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		offset := max(len(text)-cap(failure.Highlight), 0)
		return value.Value{}, errorAt(text, offset, tomlReason(failure.Message, text[offset:]))
	}
	return r.finish(root), parser.Error()
}

// tomlReason rewords a message of the parser about the start of rest, without the character that it quotes.
func tomlReason(message, rest string) string {
	switch {
	case strings.Contains(message, "nested more than"):
		return tooDeep
	case strings.HasPrefix(rest, "\r") && !startsWithNewline(rest):
		return loneCR
	case strings.HasPrefix(rest, "\u00a0"):
		return "a no-break space stands outside a string"
	}
	message, _, _ = strings.Cut(message, "U+")
	return strings.TrimSuffix(strings.TrimRight(message, ": "), " but got")
}

// tomlText returns a node's content, which the parser never writes to again.
func tomlText(n *unstable.Node) string { return unsafe.String(unsafe.SliceData(n.Data), len(n.Data)) }

func appendKeys(keys []string, n *unstable.Node) []string {
	for parts := n.Key(); parts.Next(); {
		keys = append(keys, tomlText(parts.Node()))
	}
	return keys
}

func (r *tomlReader) fail(reason string) error { return errorAt(r.text, r.offset, reason) }

func (r *tomlReader) add(parent *tomlNode, key string, origin tomlOrigin) (*tomlNode, error) {
	if parent.depth >= MaxDepth && origin != tomlAssigned {
		return nil, r.fail(tooDeep)
	}
	n := &r.nodes.take(1)[0]
	n.key, n.origin, n.depth = key, origin, parent.depth+1
	if parent.last == nil {
		parent.first = n
	} else {
		parent.last.next = n
	}
	parent.last = n
	parent.count++
	if parent.index != nil {
		parent.index[key] = n
	} else if parent.count > smallMap && parent.origin != tomlTableArray {
		parent.index = make(map[string]*tomlNode, 4*smallMap)
		for c := parent.first; c != nil; c = c.next {
			parent.index[c.key] = c
		}
	}
	return n, nil
}

// openSection returns the table that a header starts.
func (r *tomlReader) openSection(table *tomlNode, keys []string, array bool) (_ *tomlNode, err error) {
	for i, key := range keys {
		final := i == len(keys)-1
		n := table.child(key)
		if n == nil {
			if n, err = r.add(table, key, tomlImplied); err != nil {
				return nil, err
			}
			if final && array {
				n.origin = tomlTableArray
			}
		}
		switch {
		case final && array && n.origin == tomlTableArray:
			return r.add(n, "", tomlHeader)
		case final && !array && n.origin == tomlImplied:
			n.origin = tomlHeader
		case final || n.origin == tomlAssigned:
			return nil, r.fail(tomlRepeatedKey)
		case n.origin == tomlTableArray:
			n = n.last
		}
		table = n
	}
	return table, nil
}

func (r *tomlReader) assign(table *tomlNode, keys []string, assignment *unstable.Node) (err error) {
	r.offset = int(assignment.Raw.Offset)
	for i, key := range keys {
		origin := tomlDotted
		if i == len(keys)-1 {
			origin = tomlAssigned
		}
		n := table.child(key)
		if n == nil {
			if n, err = r.add(table, key, origin); err != nil {
				return err
			}
		} else if origin == tomlAssigned || n.origin != tomlDotted {
			return r.fail(tomlRepeatedKey)
		}
		table = n
	}
	table.value, err = r.value(assignment.Value(), table.depth)
	return err
}

func (r *tomlReader) value(n *unstable.Node, depth int) (value.Value, error) {
	text := tomlText(n)
	switch n.Kind {
	case unstable.String:
		return value.String(text), nil
	case unstable.Bool:
		return value.Bool(text == "true"), nil
	case unstable.Integer:
		number, err := strconv.ParseInt(text, 0, 64)
		if err != nil {
			return value.Value{}, r.fail("the number does not fit in 64 bits")
		}
		return value.Int(number), nil
	case unstable.Float:
		if strings.HasSuffix(text, "nan") {
			return value.Number("nan"), nil
		}
		return decimalNumber(strings.ReplaceAll(text, "_", "")), nil
	case unstable.Array, unstable.InlineTable:
		if depth > MaxDepth {
			return value.Value{}, r.fail(tooDeep)
		}
		if n.Kind == unstable.Array {
			return r.array(n, depth)
		}
		return r.inlineTable(n, depth)
	default:
		if !isTOMLTime(text) {
			return value.Value{}, r.fail("invalid date or time")
		}
		return value.Value{Kind: value.KindTime, Text: text}, nil
	}
}

func (r *tomlReader) array(n *unstable.Node, depth int) (value.Value, error) {
	base := len(r.stack)
	for items := n.Children(); items.Next(); {
		item, err := r.value(items.Node(), depth+1)
		if err != nil {
			return value.Value{}, err
		}
		r.push(item)
	}
	r.closeList(base)
	return r.pop(), nil
}

func (r *tomlReader) inlineTable(n *unstable.Node, depth int) (value.Value, error) {
	table := &r.nodes.take(1)[0]
	table.depth = depth
	var keys [4]string
	for members := n.Children(); members.Next(); {
		if err := r.assign(table, appendKeys(keys[:0], members.Node()), members.Node()); err != nil {
			return value.Value{}, err
		}
	}
	return r.finish(table), nil
}

func (r *tomlReader) finish(n *tomlNode) value.Value {
	switch n.origin {
	case tomlAssigned:
		return n.value
	case tomlTableArray:
		items := r.items.take(n.count)[:0]
		for c := n.first; c != nil; c = c.next {
			items = append(items, r.finish(c))
		}
		return value.List(items...)
	default:
		fields := r.fields.take(n.count)[:0]
		for c := n.first; c != nil; c = c.next {
			fields = append(fields, value.Field{Key: c.key, Value: r.finish(c)})
		}
		return value.Map(fields).Value()
	}
}

func isTOMLTime(text string) bool {
	// Go knows no leap second, and reads a fraction after the seconds unasked.
	text = strings.Replace(strings.Replace(strings.ToUpper(text), " ", "T", 1), ":59:60", ":59:59", 1)
	return slices.ContainsFunc([]string{
		time.RFC3339, "2006-01-02T15:04:05", time.DateOnly, time.TimeOnly, "2006-01-02T15:04Z07:00", "2006-01-02T15:04", "15:04",
	}, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}
