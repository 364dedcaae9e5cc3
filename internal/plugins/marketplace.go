package plugins

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/spec"
)

const (
	manifestFolder  = ".claude-plugin"
	marketplaceFile = "marketplace.json"
)

// Marketplace is a catalogue of plugins.
type Marketplace struct {
	Plugins []Listing `json:"plugins"`
	// Renames maps an old name to the new one, or to nothing for a plugin that was withdrawn.
	Renames  map[string]string `json:"renames"`
	Metadata struct {
		PluginRoot string `json:"pluginRoot"`
	} `json:"metadata"`
}

// Listing is one plugin of a marketplace. It may declare all that a plugin.json can.
type Listing struct {
	manifest
	Description string          `json:"description"`
	Category    string          `json:"category"`
	Tags        []string        `json:"tags"`
	Keywords    []string        `json:"keywords"`
	Source      json.RawMessage `json:"source"`
}

// Marketplace reads the catalogue at an address, which is written as in a plugin block.
func (f *Fetcher) Marketplace(ctx context.Context, address, ref string) (*Marketplace, error) {
	from := sourceOf(lockfile.PluginRequest{Marketplace: address, Ref: ref})
	opened, err := f.open(ctx, from)
	if err != nil {
		return nil, err
	}
	files, err := opened.files(ctx, manifestFolder)
	if err != nil && fault.From(err).Code != NotFound {
		return nil, err
	}
	if err == nil {
		if i := slices.IndexFunc(files.files, func(f file) bool { return f.path == marketplaceFile }); i >= 0 {
			market := &Marketplace{}
			return market, decodeJSON(marketplaceFile, files.files[i].content, market)
		}
	}
	return nil, NotFound.Errorf("%s has no %s/%s", address, manifestFolder, marketplaceFile).
		WithHint("check the address; for a single plugin, use git or path in place of marketplace")
}

// Search returns the plugins that mention every word, those with it in their name first.
func (m *Marketplace) Search(words []string) []Listing {
	mentions := func(text string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(text), strings.ToLower(word)) })
	}
	var named, described []Listing
	for _, l := range m.Plugins {
		if mentions(l.Name) {
			named = append(named, l)
		} else if mentions(strings.Join(slices.Concat([]string{l.Name, l.Description, l.Category}, l.Tags, l.Keywords), " ")) {
			described = append(described, l)
		}
	}
	return append(named, described...)
}

// find follows renames. A name that no block can have, such as "a.b", is found as "a-b".
func (m *Marketplace) find(name string) (*Listing, error) {
	for current, hops := name, 0; current != "" && hops <= len(m.Renames); current, hops = m.Renames[current], hops+1 {
		for _, spelling := range []func(string) string{strings.Clone, SafeName} {
			if i := slices.IndexFunc(m.Plugins, func(l Listing) bool { return spelling(l.Name) == current }); i >= 0 {
				return &m.Plugins[i], nil
			}
		}
	}
	var known []string
	for _, l := range m.Plugins {
		known = append(known, SafeName(l.Name))
	}
	return nil, NotFound.Errorf("the marketplace has no plugin %q.%s", name, spec.DidYouMean(name, known)).
		WithHint("`mcpctl search --marketplace SOURCE` lists its plugins")
}

// locate returns a plugin's folder, and its repository if that is not the marketplace's own.
func (m *Marketplace) locate(l *Listing, marketIsLocal bool) (*source, string, error) {
	var folder string
	if json.Unmarshal(l.Source, &folder) == nil && folder != "" {
		if !strings.HasPrefix(folder, ".") && !strings.Contains(folder, "/") {
			folder = path.Join(m.Metadata.PluginRoot, folder)
		}
		return nil, folder, nil
	}
	var remote struct{ Source, URL, Repo, Path, Ref, SHA string }
	if err := json.Unmarshal(l.Source, &remote); err != nil || remote.Source == "" {
		return nil, "", Invalid.Errorf("the marketplace gives no source for it").WithHint("tell the marketplace's author")
	}
	from := &source{address: expandShorthand(cmp.Or(remote.URL, remote.Repo)), git: true, ref: cmp.Or(strings.ToLower(remote.SHA), remote.Ref)}
	switch {
	case remote.Source == "command":
		return nil, "", SourceRefused.Errorf("it installs by running a command, which cannot be pinned").WithHint("install it yourself, and give its folder as path")
	case !slices.Contains([]string{"url", "git-subdir", "github"}, remote.Source):
		return nil, "", SourceRefused.Errorf("its source is of the kind %q, and only git repositories and folders can be pinned", remote.Source).
			WithHint("unpack it yourself, and give its folder as path")
	case from.address == "" || isOnThisMachine(from.address) && !marketIsLocal:
		return nil, "", SourceRefused.Errorf("the marketplace gives %q for it, which is not a remote repository", from.address).WithHint("tell the marketplace's author")
	}
	return from, remote.Path, nil
}

// SafeName returns name with each run of characters that some client refuses as one dash.
func SafeName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !spec.IsServerName("x" + string(r)) })
	return strings.TrimLeft(strings.Join(words, "-"), "-_")
}
