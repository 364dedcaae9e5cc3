package ledger

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/edit"
	"mcpctl/internal/state"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

// The format is JSON with a line for each plain entry, so that a project's ledger merges well.
// Every plan reads it, so it goes through the config scanner, which is several times faster
// than reflection.
const formatVersion = 1

func (l *Ledger) decode(content []byte) error {
	root, err := edit.Decode(edit.JSON, content)
	if err != nil {
		return err
	}
	if err := state.CheckVersion(count(root.At("format_version")), formatVersion); err != nil {
		return err
	}
	var problems []error
	path := func(stored string) string {
		absolute, err := l.Place.Absolute(stored)
		problems = append(problems, err)
		return absolute
	}
	for _, field := range root.At("specs").Fields {
		l.Specs[field.Key] = path(field.Value.Text)
	}
	for _, field := range root.At("files").Fields {
		stored := field.Value
		file := &File{
			Path: path(field.Key), Client: stored.At("client").Text, Type: stored.At("type").Text,
			Scope: spec.Scope(stored.At("scope").Text), Created: count(stored.At("created")),
			Scaffold: edit.Scaffold(stored.At("scaffold").Text),
		}
		for _, owner := range stored.At("entries").Fields {
			if file.Entries == nil {
				file.Entries = make(map[string]Entry, len(owner.Value.Fields))
			}
			for _, entry := range owner.Value.Fields {
				file.Entries[entry.Key] = decodeEntry(owner.Key, entry.Value)
			}
		}
		l.Files = append(l.Files, file)
	}
	for _, field := range root.At("artifacts").Fields {
		stored := field.Value
		l.Artifacts[path(field.Key)] = Artifact{
			Owner: stored.At("owner").Text, Client: stored.At("client").Text, Server: stored.At("server").Text,
			Digest: stored.At("digest").Text, Next: stored.At("next").Text, Folders: count(stored.At("folders")),
		}
	}
	return errors.Join(problems...)
}

// An entry is one string: its digest, then words for whatever else is set.
func decodeEntry(owner string, stored value.Value) Entry {
	entry := Entry{Owner: owner}
	if len(stored.Items) > 0 {
		for _, claim := range stored.Items[1:] {
			entry.Claims = append(entry.Claims, claim.Text)
		}
		stored = stored.Items[0]
	}
	stored.Text, entry.Pending = strings.CutSuffix(stored.Text, " pending")
	entry.Digest, entry.Definition, _ = strings.Cut(stored.Text, " runs ")
	return entry
}

// encodeEntry returns that string, in a list with the claims if there are any.
func encodeEntry(entry Entry) value.Value {
	text := entry.Digest
	if entry.Definition != "" {
		text += " runs " + entry.Definition
	}
	if entry.Pending {
		text += " pending"
	}
	if len(entry.Claims) > 0 {
		return value.Strings(append([]string{text}, entry.Claims...))
	}
	return value.String(text)
}

func count(v value.Value) int {
	n, _ := strconv.Atoi(v.Text)
	return n
}

// encode returns nil for a ledger that records nothing.
func (l *Ledger) encode() ([]byte, error) {
	var files, artifacts, specs value.Map
	owners := map[string]bool{}
	for _, file := range l.Files {
		if len(file.Entries) == 0 {
			continue
		}
		byOwner := map[string]value.Map{}
		for _, name := range slices.Sorted(maps.Keys(file.Entries)) {
			entry := file.Entries[name]
			if len(byOwner) == 0 { // Most files have one owner.
				byOwner[entry.Owner] = make(value.Map, 0, len(file.Entries))
			}
			byOwner[entry.Owner] = append(byOwner[entry.Owner], value.Field{Key: name, Value: encodeEntry(entry)})
		}
		var entries value.Map
		for owner, list := range byOwner {
			owners[owner] = true
			entries.Set(owner, list.Value())
		}
		files.Set(l.Place.Portable(file.Path), object(
			text("client", file.Client), text("type", file.Type), text("scope", string(file.Scope)),
			number("created", file.Created), text("scaffold", string(file.Scaffold)), sorted("entries", entries),
		))
	}
	for path, a := range l.Artifacts {
		owners[a.Owner] = true
		artifacts = append(artifacts, value.Field{Key: l.Place.Portable(path), Value: object(
			text("owner", a.Owner), text("client", a.Client), text("server", a.Server),
			text("digest", a.Digest), text("next", a.Next), number("folders", a.Folders),
		)})
	}
	if len(owners) == 0 {
		return nil, nil
	}
	for owner, path := range l.Specs {
		if owners[owner] {
			specs.Set(owner, value.String(l.Place.Portable(path)))
		}
	}
	root := object(number("format_version", formatVersion), sorted("specs", specs), sorted("files", files), sorted("artifacts", artifacts))
	return edit.Encode(edit.JSON, root.Fields)
}

// object leaves out the fields that are not set.
func object(fields ...value.Field) value.Value {
	return value.Map(slices.DeleteFunc(fields, func(f value.Field) bool { return f.Value.IsEmpty() })).Value()
}

func text(key, s string) value.Field {
	if s == "" {
		return value.Field{}
	}
	return value.Field{Key: key, Value: value.String(s)}
}

func number(key string, n int) value.Field {
	if n == 0 {
		return value.Field{}
	}
	return value.Field{Key: key, Value: value.Int(int64(n))}
}

func sorted(key string, fields value.Map) value.Field {
	slices.SortFunc(fields, func(a, b value.Field) int { return strings.Compare(a.Key, b.Key) })
	return value.Field{Key: key, Value: fields.Value()}
}
