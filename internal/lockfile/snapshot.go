package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"

	"mcpctl/bridge"
)

// Snapshot is what a server offered when it was locked, each list sorted by name. Resources and
// Prompts are recorded only for the servers of a codemode block.
type Snapshot struct {
	Tools, Resources, Prompts []bridge.Item
}

// Snapshot returns the snapshot under a key: a server's name, or a Use's SnapshotKey.
func (l *Lock) Snapshot(key string) (*Snapshot, error) {
	recorded, ok := l.Snapshots[key]
	if !ok {
		return nil, notLocked("its tools are")
	}
	part := Part{snapshots, recorded.Digest}
	content, err := part.Read(l.ReadFile)
	if err != nil {
		return nil, err
	}
	snapshot, err := parseSnapshot(content)
	if err != nil {
		return nil, Invalid.Errorf("%s: %w", part.Path(), err)
	}
	return snapshot, nil
}

// parseSnapshot makes one pass, as every plan reads every snapshot. The lock's version covers its
// parts, so a snapshot has none of its own.
func parseSnapshot(content []byte) (*Snapshot, error) {
	snapshot := &Snapshot{}
	lists := map[string]*[]bridge.Item{"tools": &snapshot.Tools, "resources": &snapshot.Resources, "prompts": &snapshot.Prompts}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowInvalidUTF8(true))
	var list *[]bridge.Item
	var item bridge.Item
	var start int64
	// The levels are the file, a list, and an item.
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		switch depth, kind := decoder.StackDepth(), token.Kind(); {
		case depth == 0 && kind == '}':
			return snapshot, nil
		case depth == 1 && kind == '"':
			list = lists[token.String()]
		case depth == 1 && (kind == '{' || kind == ']'), depth == 2 && kind == '[' && list != nil:
		case depth == 3 && kind == '{':
			item, start = bridge.Item{}, decoder.InputOffset()-1
		case depth == 3 && kind == '"' && list != nil:
			isName := token.String() == "name"
			raw, err := decoder.ReadValue()
			if err != nil {
				return nil, err
			}
			if isName {
				_ = json.Unmarshal(raw, &item.Name) // An item may lack a usable name.
			}
		case depth == 2 && kind == '}' && list != nil:
			item.JSON = content[start:decoder.InputOffset():decoder.InputOffset()]
			*list = append(*list, item)
		default:
			return nil, errors.New("it does not hold lists of tools, resources and prompts")
		}
	}
}

// AddSnapshot keeps a snapshot for Save. Lists and keys are sorted, so that the bytes do not
// depend on the order in which the server sent them.
func (l *Lock) AddSnapshot(snapshot *Snapshot) (Recorded, error) {
	anyText, verbatim := jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true)
	out := []byte("{")
	for _, list := range []struct {
		key   string
		items []bridge.Item
	}{{"tools", snapshot.Tools}, {"resources", snapshot.Resources}, {"prompts", snapshot.Prompts}} {
		if list.key != "tools" && len(list.items) == 0 {
			continue
		}
		items := slices.Clone(list.items)
		for i, item := range items {
			sorted := item.JSON.Clone()
			if err := sorted.Format(anyText, verbatim, jsontext.ReorderRawObjects(true)); err != nil {
				return Recorded{}, bridge.BadReply.Errorf("%q in its %s is not usable JSON: %w", item.Name, list.key, err)
			}
			items[i].JSON = sorted
		}
		slices.SortFunc(items, func(a, b bridge.Item) int { return cmp.Or(cmp.Compare(a.Name, b.Name), bytes.Compare(a.JSON, b.JSON)) })
		items = slices.CompactFunc(items, func(a, b bridge.Item) bool { return bytes.Equal(a.JSON, b.JSON) })
		raws := make([][]byte, len(items))
		for i, item := range items {
			if list.key == "tools" && i > 0 && items[i-1].Name == item.Name {
				return Recorded{}, bridge.BadReply.Errorf("it lists two different tools named %q", item.Name)
			}
			raws[i] = item.JSON
		}
		out = fmt.Appendf(out, "%q:[%s],", list.key, bytes.Join(raws, []byte(",")))
	}
	file := jsontext.Value(append(out[:len(out)-1], '}'))
	if err := file.Format(anyText, verbatim, jsontext.WithIndent("  ")); err != nil {
		return Recorded{}, bridge.BadReply.Errorf("its lists are not usable JSON: %w", err)
	}
	if len(file) > maxFileSize/2 {
		return Recorded{}, bridge.BadReply.Errorf("its lists are larger than the limit of %d MiB", maxFileSize>>21)
	}
	return Recorded{l.Add(snapshots, file)}, nil
}

// Pins returns the digest of each tool, by name.
func (s *Snapshot) Pins() map[string]string {
	pins := make(map[string]string, len(s.Tools))
	for _, tool := range s.Tools {
		pins[tool.Name] = bridge.ToolDigest(tool.JSON)
	}
	return pins
}
