package spec

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// declareSecrets binds secret.* by name alone, so that locals can use them before the
// blocks, which may use locals, are decoded.
func (d *decoder) declareSecrets(blocks []*hclsyntax.Block) {
	references := map[string]cty.Value{}
	for _, block := range blocks {
		name := block.Labels[0]
		d.secrets[name] = &Secret{Name: name}
		references[name] = referenceTo(secretPrefix + name)
	}
	d.context.Variables["secret"] = cty.ObjectVal(references)
}

func (d *decoder) decodeSecret(block *hclsyntax.Block) {
	all := d.flat(block, "file", "command", "keyring")
	d.oneOf(block, all, "file", "command", "keyring")
	secret := d.secrets[block.Labels[0]]
	secret.File, secret.Keyring = d.word(all["file"]), d.word(all["keyring"])
	secret.Command = listOf(d, all["command"], d.literal)
	if secret.Command != nil && (len(secret.Command) == 0 || secret.Command[0] == "") {
		d.invalid(all["command"], "It needs a program to run.")
	}
}

func (d *decoder) decodePlugin(block *hclsyntax.Block) Plugin {
	all := d.flat(block, "marketplace", "git", "path", "ref", "subdir", "config", "clients", "enabled")
	source := d.oneOf(block, all, "marketplace", "git", "path")
	if all["ref"].isSet && source == "path" {
		d.errorf(all["ref"].where, "Misplaced attribute", "A plugin with path cannot have ref.")
	}
	if all["subdir"].isSet && source != "git" {
		d.errorf(all["subdir"].where, "Misplaced attribute", "Only a plugin with git can have subdir.")
	}
	return Plugin{
		Name:        block.Labels[0],
		Marketplace: d.word(all["marketplace"]),
		Git:         d.word(all["git"]),
		Path:        d.word(all["path"]),
		Ref:         d.word(all["ref"]),
		Subdir:      d.word(all["subdir"]),
		Config:      d.pairs(all["config"]),
		Clients:     d.clientNames(all["clients"]),
		Enabled:     d.boolean(all["enabled"], true),
	}
}

// serverNames decodes a list of servers. A plugin's servers are known only from the lock,
// so here they need only its prefix.
func (d *decoder) serverNames(list setting, s *Spec) []string {
	return listOf(d, list, func(item setting) string {
		name := d.word(item)
		if name == "" || s.Server(name) != nil ||
			slices.ContainsFunc(s.Plugins, func(p Plugin) bool { return name == p.Name || strings.HasPrefix(name, p.Name+"-") }) {
			return name
		}
		var known []string
		for _, server := range s.Servers {
			known = append(known, server.Name)
		}
		d.errorf(item.where, "Unknown server", "There is no server %q.%s", name, offer(name, known))
		return name
	})
}

func (d *decoder) decodeRole(block *hclsyntax.Block, s *Spec) Role {
	all := d.flat(block, "servers")
	d.oneOf(block, all, "servers")
	return Role{Name: block.Labels[0], Servers: d.serverNames(all["servers"], s)}
}

func (d *decoder) decodeCodemode(block *hclsyntax.Block, s *Spec) *Codemode {
	inner := d.check(block.Body, schema{[]string{"out_dir", "servers"}, []blockSchema{{"compaction", false}}})
	all := d.evaluate(block.Body.Attributes)
	codemode := &Codemode{OutDir: cmp.Or(d.folderInProject(all["out_dir"]), "codemode"), Servers: d.serverNames(all["servers"], s)}
	for _, block := range inner {
		all := d.flat(block, "strategy", "tokens", "bytes", "truncate_length", "summary_max_length", "persist_dir")
		codemode.Compaction = &Compaction{
			Strategy:         choice(d, all["strategy"], "truncate", "truncate", "summarize", "persist-to-file"),
			Tokens:           d.count(all["tokens"], math.MaxInt32),
			Bytes:            d.count(all["bytes"], math.MaxInt32),
			TruncateLength:   d.count(all["truncate_length"], math.MaxInt32),
			SummaryMaxLength: d.count(all["summary_max_length"], math.MaxInt32),
			PersistDir:       d.folderInProject(all["persist_dir"]),
		}
	}
	return codemode
}

// folderInProject returns a path from the spec's folder, and refuses one that is not below it.
func (d *decoder) folderInProject(s setting) string {
	path := d.word(s)
	if path == "" {
		return ""
	}
	if relative, err := filepath.Rel(d.dir, path); filepath.IsAbs(path) && err == nil {
		path = relative
	}
	if path = filepath.Clean(path); !filepath.IsLocal(path) || path == "." || strings.HasPrefix(path, "~") {
		d.invalid(s, "It must be a folder inside the project, below the spec's own.")
	}
	return path
}
