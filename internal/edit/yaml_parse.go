package edit

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpctl/internal/value"
)

// maxAliased bounds what aliases may add to a document, in values plus bytes of text.
const maxAliased = 1 << 20

// loadYAML returns the root of the only document, or nil if there is none.
func loadYAML(text string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := loader.Load(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, yamlError(text, err)
		case root != nil:
			return nil, errorAtNode(&document, "the file holds several YAML documents, and clients read only one")
		case len(document.Content) > 0:
			root = document.Content[0]
		}
	}
}

func errorAtNode(n *yaml.Node, reason string) *SyntaxError {
	return &SyntaxError{Line: max(n.Line, 1), Column: max(n.Column, 1), Reason: reason}
}

// yamlError keeps the position of a library error, and its words unless they may quote the file.
func yamlError(text string, err error) *SyntaxError {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return errorAt(text, 0, "invalid YAML")
	}
	reason := failure.Message
	switch {
	case strings.Contains(reason, "unknown anchor"):
		reason = "an alias names no anchor (quote a value that starts with *)"
	case strings.Contains(reason, "not allowed in a YAML tag"):
		reason = "invalid tag (quote a value that starts with !)"
	case strings.Contains(reason, "cannot start any token"):
		reason = "a character is not allowed here (indent with spaces, not tabs, and quote a value that starts with @ or %)"
	case strings.Contains(reason, "max depth"):
		reason = tooDeep
	case failure.Stage == yaml.ReaderStage:
		reason = "the file holds a control character or is not UTF-8"
	case failure.Stage != yaml.ScannerStage && failure.Stage != yaml.ParserStage:
		reason = "invalid YAML"
	}
	if failure.Mark.Line == 0 {
		return errorAt(text, failure.Mark.Index, reason)
	}
	return &SyntaxError{Line: failure.Mark.Line, Column: max(failure.Mark.Column, 1), Reason: reason}
}

func decodeYAML(text string) (value.Value, error) {
	root, err := loadYAML(text)
	if err != nil {
		return value.Value{}, err
	}
	return new(yamlReader).read(root)
}

// yamlReader turns nodes into values. An alias shares its anchor's value.
type yamlReader struct {
	builder
	anchors map[*yaml.Node]yamlAnchor
	// size is that of the document so far with its aliases expanded; aliased is their part.
	size, aliased int
	deepest       int
}

type yamlAnchor struct {
	value        value.Value
	size, height int
}

func (r *yamlReader) read(root *yaml.Node) (value.Value, error) {
	if root == nil {
		return value.Value{}, nil
	}
	r.anchors = map[*yaml.Node]yamlAnchor{}
	return r.value(root, 0)
}

// value reads a node that lies inside depth lists and maps.
func (r *yamlReader) value(n *yaml.Node, depth int) (v value.Value, err error) {
	size, deepest := r.size, r.deepest
	r.size, r.deepest = size+1+len(n.Value), depth
	switch n.Kind {
	case yaml.AliasNode:
		v, err = r.alias(n, depth)
	case yaml.SequenceNode, yaml.MappingNode:
		if r.deepest++; depth >= MaxDepth {
			return v, errorAtNode(n, tooDeep)
		}
		if n.Kind == yaml.SequenceNode {
			v, err = r.sequence(n, depth)
		} else {
			v, err = r.mapping(n, depth)
		}
	default:
		v = yamlScalar(n)
	}
	if n.Anchor != "" {
		r.anchors[n] = yamlAnchor{value: v, size: r.size - size, height: r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepest)
	return v, err
}

func (r *yamlReader) alias(n *yaml.Node, depth int) (value.Value, error) {
	anchor, complete := r.anchors[n.Alias]
	r.size, r.aliased, r.deepest = r.size+anchor.size, r.aliased+anchor.size, depth+anchor.height
	switch {
	case !complete:
		return value.Value{}, errorAtNode(n, "an alias stands inside its own anchor")
	case r.aliased > maxAliased:
		return value.Value{}, errorAtNode(n, "aliases expand to more than 1 MiB of data")
	case r.deepest > MaxDepth:
		return value.Value{}, errorAtNode(n, tooDeep)
	}
	return anchor.value, nil
}

func (r *yamlReader) sequence(n *yaml.Node, depth int) (value.Value, error) {
	items := r.items.take(len(n.Content))
	for i, child := range n.Content {
		var err error
		if items[i], err = r.value(child, depth+1); err != nil {
			return value.Value{}, err
		}
	}
	return value.List(items...), nil
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) (value.Value, error) {
	base := len(r.stack)
	var merged value.Map
	for i := 0; i+1 < len(n.Content); i += 2 {
		keyNode := n.Content[i]
		key, err := r.value(keyNode, depth+1)
		if err != nil {
			return value.Value{}, err
		}
		if key.Kind >= value.KindList {
			return value.Value{}, errorAtNode(keyNode, "a key is a list or a map (quote a value that starts with {{)")
		}
		v, err := r.value(n.Content[i+1], depth+1)
		if err != nil {
			return value.Value{}, err
		}
		if !isMergeKey(keyNode) {
			r.push(v)
			r.name(yamlKey(keyNode))
			continue
		}
		sources := v.Items
		if v.Kind != value.KindList {
			sources = []value.Value{v}
		}
		// The last of a repeated key wins, so the weakest source goes first.
		for _, source := range slices.Backward(sources) {
			if source.Kind != value.KindMap {
				return value.Value{}, errorAtNode(keyNode, "only maps can be merged")
			}
			merged = append(merged, source.Fields...)
		}
	}
	if merged != nil {
		r.stack = append(r.stack[:base], append(merged, r.stack[base:]...)...)
	}
	r.closeMap(base)
	return r.pop(), nil
}

func isMergeKey(n *yaml.Node) bool { return n.Value == "<<" && n.ShortTag() == "!!merge" }

// yamlKey returns a key as it is written, whatever kind of scalar it is.
func yamlKey(n *yaml.Node) string {
	if n.Kind == yaml.AliasNode {
		return n.Alias.Value
	}
	return n.Value
}

// yamlScalar follows YAML 1.2. Dates and values with other tags are strings.
func yamlScalar(n *yaml.Node) value.Value {
	switch tag := n.ShortTag(); tag {
	case "!!null":
		return value.Value{}
	case "!!bool":
		if b, err := strconv.ParseBool(n.Value); err == nil {
			return value.Bool(b)
		}
	case "!!int", "!!float":
		text := strings.ToLower(strings.ReplaceAll(n.Value, "_", ""))
		if number, ok := radixNumber(text, 0); ok {
			return number
		}
		switch text = strings.TrimPrefix(text, "+"); text {
		case ".inf", "-.inf", ".nan":
			return value.Number(strings.Replace(text, ".", "", 1))
		}
		if _, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "nx") {
			return decimalNumber(text)
		}
	}
	return value.String(n.Value)
}
