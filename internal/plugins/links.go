package plugins

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
	"mcpctl/providers"
	"mcpctl/spec"
)

const skillFile = "SKILL.md"

// kind is a sort of item, named like its folder in a client.
type kind string

const (
	skill   kind = "skills"
	command kind = "commands"
	agent   kind = "agents"
)

// item is a skill, command or agent.
type item struct {
	Kind kind `json:"kind"`
	// Name has the plugin's prefix, and Path starts at the plugin's top.
	Name string `json:"name"`
	Path string `json:"path"`
}

func (p *Plugin) items() (items []item) {
	add := func(k kind, paths map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(paths)) {
			items = append(items, item{k, Prefixed(p.Block.Name, name), paths[name]})
		}
	}
	add(skill, p.pin.Skills)
	add(command, p.pin.Commands)
	add(agent, p.pin.Agents)
	return items
}

// fileName is the item's path in a client's folder.
func (i item) fileName() string {
	if i.Kind == skill {
		return string(i.Kind) + "/" + i.Name
	}
	return string(i.Kind) + "/" + i.Name + ".md"
}

// in is the path of the item's adapted copy. Skills are the same for every client.
func (i item) in(dir string, dialect providers.Dialect) string {
	if i.Kind == skill {
		dialect = ""
	}
	return filepath.Join(dir, string(dialect), i.fileName())
}

// Install is all that a plugin puts into the store: its files, and beside them a copy of each
// item as the clients need it. Links lead to those copies.
type Install struct {
	Files spec.PluginFiles `json:"files"`
	Items []item           `json:"items,omitempty"`
	// Replacements are pairs of old and new text in the items.
	Replacements []string `json:"replacements,omitempty"`
	// Key changes with all of the above.
	Key string `json:"key"`
}

func (p *Plugin) describeInstall() {
	p.Files = p.store.Files(p.Block.Name, p.pin)
	p.Items, p.Replacements = p.items(), p.replacements()
	words := append([]string{p.Files.Tree}, p.Replacements...)
	for _, item := range p.Items {
		words = append(words, item.fileName(), item.Path)
	}
	p.Key = lockfile.Sum([]byte(strings.Join(words, "\x00"))).Hex()[:12]
}

// Link is a symlink that a client needs.
type Link struct{ Path, Target string }

// Links returns the links for a client that keeps its addons in folder.
func (s Store) Links(install Install, folder string, dialect providers.Dialect) (links []Link) {
	for _, item := range install.Items {
		if item.Kind == skill || dialect != "" {
			links = append(links, Link{filepath.Join(folder, item.fileName()), item.in(s.adapted(install), dialect)})
		}
	}
	return links
}

// writeItems fills dir from the plugin's files in root.
func (install Install) writeItems(dir, root string) error {
	replacer := strings.NewReplacer(install.Replacements...)
	for _, item := range install.Items {
		source := filepath.Join(root, item.Path)
		if item.Kind == skill {
			source = filepath.Join(source, skillFile)
		}
		content, err := os.ReadFile(source)
		if err == nil {
			content, err = spec.Source{Content: content}.Text()
		}
		if err != nil {
			return Invalid.Errorf("%w", err).WithHint("run mcpctl lock --upgrade %s", install.Files.Name)
		}
		document := parseDocument(string(content), replacer)
		if item.Kind == skill {
			err = writeSkill(item.in(dir, ""), filepath.Dir(source), document.forClaude(item))
		} else {
			err = cmp.Or(writeText(item.in(dir, providers.ClaudeDialect), document.forClaude(item)),
				writeText(item.in(dir, providers.OpencodeDialect), document.forOpencode(item)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", item.Path, err)
		}
	}
	return nil
}

func writeText(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return create(name, []byte(text), 0o644)
}

// writeSkill links the skill's other files, so that its scripts still find the rest of the plugin.
func writeSkill(dir, source, text string) error {
	entries, err := os.ReadDir(source)
	err = cmp.Or(err, writeText(filepath.Join(dir, skillFile), text))
	for _, entry := range entries {
		// With a plugin's manifest and servers in it, a client could take the skill for a plugin.
		if name := entry.Name(); err == nil && !strings.EqualFold(name, skillFile) && name != manifestFolder && name != ".mcp.json" {
			err = os.Symlink(filepath.Join(source, name), filepath.Join(dir, name))
		}
	}
	return err
}
