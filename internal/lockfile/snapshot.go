package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"mcpctl/bridge"
)

// Snapshot is what a server offered when it was locked, each list sorted by name. Resources and
// Prompts are recorded only for the servers of a codemode block.
type Snapshot struct {
	Tools, Resources, Prompts []bridge.Item
}

// The lock's version covers its parts, so a snapshot has none of its own.
type snapshotFile struct {
	Tools     []json.RawMessage `json:"tools"`
	Resources []json.RawMessage `json:"resources,omitempty"`
	Prompts   []json.RawMessage `json:"prompts,omitempty"`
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
	var file snapshotFile
	err = json.Unmarshal(content, &file)
	named := func(list []json.RawMessage) []bridge.Item {
		items := make([]bridge.Item, len(list))
		for i, raw := range list {
			// A struct would also take "Name" for "name".
			var fields map[string]json.RawMessage
			err = cmp.Or(err, json.Unmarshal(raw, &fields))
			items[i].JSON = raw
			_ = json.Unmarshal(fields["name"], &items[i].Name)
		}
		return items
	}
	snapshot := &Snapshot{named(file.Tools), named(file.Resources), named(file.Prompts)}
	if err != nil {
		return nil, Invalid.Errorf("%s: %w", part.Path(), err)
	}
	return snapshot, nil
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
			sorted := jsontext.Value(item.JSON).Clone()
			if err := sorted.Format(anyText, verbatim, jsontext.ReorderRawObjects(true)); err != nil {
				return Recorded{}, bridge.BadReply.Errorf("%q in its %s is not usable JSON: %w", item.Name, list.key, err)
			}
			items[i].JSON = json.RawMessage(sorted)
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
