package plugins

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

const maxManifest = 16 << 20

// manifest is a plugin.json. Its raw fields each come in several forms.
type manifest struct {
	Name       string          `json:"name"`
	Version    scalar          `json:"version"`
	Servers    json.RawMessage `json:"mcpServers"`
	Skills     json.RawMessage `json:"skills"`
	Commands   json.RawMessage `json:"commands"`
	Agents     json.RawMessage `json:"agents"`
	Hooks      json.RawMessage `json:"hooks"`
	LSPServers json.RawMessage `json:"lspServers"`
	UserConfig map[string]struct {
		Default             *scalar
		Required, Sensitive bool
	} `json:"userConfig"`
}

// scalar is a string, number or boolean as text, or a list of them joined by commas.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', '{', 'n':
		return json.Unmarshal(data, (*string)(s))
	case '[':
		var items []scalar
		err := json.Unmarshal(data, &items)
		*s = scalar(strings.Join(texts(items), ","))
		return err
	default:
		*s = scalar(data)
		return nil
	}
}

func texts(items []scalar) (out []string) {
	for _, item := range items {
		out = append(out, string(item))
	}
	return out
}

// decodeJSON reports where a file is broken without quoting it.
func decodeJSON[T any](name string, content []byte, into *T) error {
	if len(content) > maxManifest {
		return Invalid.Errorf("%s is over the limit of %d MiB", name, maxManifest>>20).WithHint(tellAuthor)
	}
	text, err := spec.Source{Content: content}.Text()
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Invalid.Errorf("%s:%d: %w", name, 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err).WithHint(tellAuthor)
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Invalid.Errorf("%s: %s cannot be a JSON %s", name, cmp.Or(mistyped.Field, "it"), mistyped.Value).WithHint(tellAuthor)
	} else if err != nil {
		return Invalid.Errorf("%s: %w", name, err).WithHint(tellAuthor)
	}
	return nil
}

func readJSON[T any](root fs.FS, name string, into *T) error {
	content, err := fs.ReadFile(root, name)
	if err != nil {
		return Invalid.Errorf("%w", err).WithHint(tellAuthor)
	}
	return decodeJSON(name, content, into)
}

func has(root fs.FS, name string) bool {
	_, err := fs.Stat(root, name)
	return err == nil
}

// read fills in what the plugin in root offers. listed is its marketplace's entry, or nil.
func (p *Pinned) read(root fs.FS, block string, listed *Listing) error {
	var own, entry manifest
	if name := manifestFolder + "/plugin.json"; has(root, name) {
		if err := readJSON(root, name, &own); err != nil {
			return err
		}
	}
	if listed != nil {
		entry = listed.manifest
	}
	if name := cmp.Or(own.Name, entry.Name); name != block {
		p.Name = name
	}
	p.Version = string(cmp.Or(own.Version, entry.Version))
	for _, m := range []manifest{entry, own} {
		for key, option := range m.UserConfig {
			put(&p.Options, key, lockfile.PluginOption{Default: (*string)(option.Default), Required: option.Required, Sensitive: option.Sensitive})
		}
	}
	if err := p.readServers(root, slices.Concat(each(entry.Servers), each(own.Servers))); err != nil {
		return err
	}
	if err := refuseCredentials(p.Plugin); err != nil {
		return err
	}
	// Entries that share their marketplace's top folder each pick their skills from it.
	skills := slices.Concat(each(entry.Skills), each(own.Skills))
	sharesTop := entry.Skills != nil && p.Repository == "" && p.Folder == ""
	if has(root, "skills") && !sharesTop {
		skills = append(skills, json.RawMessage(`"skills"`))
	} else if len(skills) == 0 && has(root, skillFile) {
		skills = append(skills, json.RawMessage(`"."`))
	}
	if err := cmp.Or(p.readSkills(root, block, skills),
		p.readDocuments(root, "commands", &p.Commands, slices.Concat(each(entry.Commands), each(own.Commands))),
		p.readDocuments(root, "agents", &p.Agents, slices.Concat(each(entry.Agents), each(own.Agents)))); err != nil {
		return err
	}
	if own.Hooks != nil || entry.Hooks != nil || has(root, "hooks/hooks.json") {
		p.warn("its hooks are not installed")
	}
	if own.LSPServers != nil || entry.LSPServers != nil || has(root, ".lsp.json") {
		p.warn("its language servers are not installed")
	}
	if len(p.Servers)+len(p.Skills)+len(p.Commands)+len(p.Agents) == 0 {
		p.warn("it has no MCP server, skill, command or agent")
	}
	return nil
}

// put leaves an empty table nil, as the lock's decoder does.
func put[V any](table *map[string]V, key string, v V) {
	if *table == nil {
		*table = map[string]V{}
	}
	(*table)[key] = v
}

// each returns the items of a list, or else the one value.
func each(raw json.RawMessage) []json.RawMessage {
	var items []json.RawMessage
	if raw != nil && json.Unmarshal(raw, &items) != nil {
		return []json.RawMessage{raw}
	}
	return items
}

// pathIn returns the path that a manifest's field gives, which must exist.
func pathIn(root fs.FS, field string, raw json.RawMessage) (string, error) {
	var written string
	if err := decodeJSON(field, raw, &written); err != nil {
		return "", err
	}
	name, err := inside(strings.TrimPrefix(written, rootVariable+"/"))
	if err == nil && !has(root, name) {
		err = Invalid.Errorf("%s names %q, which does not exist", field, written).WithHint(tellAuthor)
	}
	return name, err
}

func (p *Pinned) addItem(items *map[string]string, name, location string) error {
	name = SafeName(name)
	if other, taken := (*items)[name]; taken && other != location {
		return NameClash.Errorf("%s and %s would both be called %q", other, location, name).WithHint(tellAuthor)
	}
	if name == "" {
		p.warn("%s is not installed, because its name has no ASCII letter or digit", location)
	} else {
		put(items, name, location)
	}
	return nil
}

// readSkills takes paths of skills, and of folders of skills.
func (p *Pinned) readSkills(root fs.FS, block string, declared []json.RawMessage) error {
	for _, raw := range declared {
		folder, err := pathIn(root, "skills", raw)
		if err != nil {
			return err
		}
		if folder = strings.TrimSuffix(folder, "/"+skillFile); has(root, path.Join(folder, skillFile)) {
			err = p.addItem(&p.Skills, cmp.Or(SafeName(path.Base(folder)), block), folder)
		} else {
			entries, _ := fs.ReadDir(root, folder) // A file holds no skill.
			for _, entry := range entries {
				if skill := path.Join(folder, entry.Name()); has(root, path.Join(skill, skillFile)) {
					err = cmp.Or(err, p.addItem(&p.Skills, entry.Name(), skill))
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readDocuments takes paths of Markdown files and of folders of them, in place of the usual folder.
func (p *Pinned) readDocuments(root fs.FS, field string, items *map[string]string, declared []json.RawMessage) error {
	if len(declared) == 0 && has(root, field) {
		declared = append(declared, json.RawMessage(`"`+field+`"`))
	}
	for _, raw := range declared {
		var named map[string]struct{ Source json.RawMessage }
		if json.Unmarshal(raw, &named) != nil {
			if err := p.readFolder(root, field, items, raw); err != nil {
				return err
			}
		}
		for _, name := range slices.Sorted(maps.Keys(named)) {
			if named[name].Source == nil {
				p.warn("%s.%s is not installed, because it has no file", field, name)
				continue
			}
			location, err := pathIn(root, field, named[name].Source)
			if err = cmp.Or(err, p.addItem(items, name, location)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pinned) readFolder(root fs.FS, field string, items *map[string]string, raw json.RawMessage) error {
	top, err := pathIn(root, field, raw)
	if err != nil {
		return err
	}
	return fs.WalkDir(root, top, func(location string, entry fs.DirEntry, err error) error {
		name, isMarkdown := strings.CutSuffix(strings.TrimPrefix(location, top+"/"), ".md")
		if err != nil || entry.IsDir() || !isMarkdown || strings.EqualFold(entry.Name(), "README.md") || !has(root, location) {
			return err
		}
		if location == top {
			name = path.Base(name)
		}
		return p.addItem(items, name, location)
	})
}
