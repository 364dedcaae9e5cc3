package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpctl/internal/lockfile"
	"mcpctl/internal/value"
	"mcpctl/plan"
	"mcpctl/spec"
)

const topLevel = "(top level)"

// fields leaves out what is not set.
type fields struct{ value.Map }

func (f *fields) text(key, text string) {
	if text != "" {
		f.Set(key, value.String(text))
	}
}

func (f *fields) list(key string, items []string) {
	if items != nil {
		f.Set(key, value.Strings(items))
	}
}

func (f *fields) flag(key string, set bool) {
	if set {
		f.Set(key, value.Bool(true))
	}
}

func describe(s *spec.Spec, lock *lockfile.Lock) (all subjects) {
	if s.Path == "" {
		return all
	}
	var top fields
	top.text("name", s.Name)
	top.text("scope", string(s.Scope))
	top.text("client_info", strings.TrimSpace(s.ClientInfo.Name+" "+s.ClientInfo.Version))
	var clients []string
	if s.Detects {
		clients = append(clients, "detected()")
	}
	for _, target := range s.Targets {
		if !target.Detected {
			clients = append(clients, target.ID)
		}
	}
	top.list("clients", slices.Sorted(slices.Values(clients)))
	all.add(topLevel, plan.KindBlock, top.Map)

	for _, target := range s.Targets {
		if f := describeTarget(target, s.Scope); len(f) > 0 {
			all.add(fmt.Sprintf("client %q", target.ID), plan.KindBlock, f)
		}
	}
	for _, server := range s.Servers {
		usual := describeServer(server)
		f := usual
		for _, client := range slices.Sorted(maps.Keys(server.Overrides)) {
			f = withVariant(f, "override "+client, usual, describeServer(server.Overrides[client]))
		}
		all.add(server.Name, plan.KindServer, f)
	}
	for _, plugin := range s.Plugins {
		all.add(fmt.Sprintf("plugin %q", plugin.Name), plan.KindBlock, describePlugin(plugin, lock))
	}
	for _, role := range s.Roles {
		all.add(fmt.Sprintf("role %q", role.Name), plan.KindBlock, value.Map{{Key: "servers", Value: value.Strings(role.Servers)}})
	}
	if s.Codemode != nil {
		all.add("codemode", plan.KindBlock, describeCodemode(s.Codemode))
	}
	// A change in a branch that this machine does not take would otherwise read as none. The
	// expression may hold a plaintext secret, so it is only pointed to.
	for _, c := range s.Conditions {
		all.named[cmp.Or(c.Server, topLevel)].fields.Set("expression of "+c.Path, value.String(c.Digest+", which depends on "+strings.Join(c.Inputs, ", ")))
	}
	return all
}

func describeTarget(target spec.Target, usual spec.Scope) value.Map {
	var f fields
	if target.Type != target.ID {
		f.text("type", target.Type)
	}
	if target.Scope != usual {
		f.text("scope", string(target.Scope))
	}
	if target.Driver != spec.FileDriver {
		f.text("driver", string(target.Driver))
	}
	f.text("path", target.Path)
	f.text("role", target.Role)
	f.flag("exclusive", target.Exclusive)
	return f.Map
}

func describeServer(server *spec.Server) value.Map {
	f := fields{plan.Describe(&server.Definition)}
	f.list("sends", sends(&server.Definition))
	f.list("clients", server.Clients)
	f.Set("enabled", value.Bool(server.Enabled))
	if server.Launch != spec.Auto {
		f.text("launch", string(server.Launch))
	}
	if len(server.Extra) > 0 {
		f.Set("extra", server.Extra.Value())
	}
	return f.Map
}

// sends says which secret goes where. It changes with the destination, so that a new host stands
// beside the old secret that it would get.
func sends(d *spec.Definition) []string {
	destination := d.Command.String()
	if d.Transport != spec.Stdio {
		address := d.URL.String()
		if _, rest, found := strings.Cut(address, "://"); found {
			address = rest
		}
		authority := address[:strings.IndexAny(address+"/", "/?#")]
		destination = authority[strings.LastIndex(authority, "@")+1:]
	} else if d.Package != nil {
		destination = plan.Summary(d)
	}
	var lines []string
	for text := range d.Texts() {
		for _, part := range *text {
			if part.IsReference() {
				lines = append(lines, spec.Text{part}.String()+" to "+destination)
			}
		}
	}
	for _, name := range d.PassEnv {
		lines = append(lines, spec.EnvRef(name).String()+" to "+destination)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func describePlugin(plugin spec.Plugin, lock *lockfile.Lock) value.Map {
	var f fields
	f.text("marketplace", plugin.Marketplace)
	f.text("git", plugin.Git)
	f.text("path", plugin.Path)
	f.text("ref", plugin.Ref)
	f.text("subdir", plugin.Subdir)
	f.list("clients", plugin.Clients)
	f.Set("enabled", value.Bool(plugin.Enabled))
	pin := lock.Plugins[plugin.Name]
	f.text("repository", pin.Repository)
	f.text("folder", pin.Folder)
	f.text("commit", pin.Commit[:min(len(pin.Commit), 12)])
	f.text("files", pin.Tree.Hex()[:min(len(pin.Tree.Hex()), 12)])
	f.list("skills", slices.Sorted(maps.Keys(pin.Skills)))
	f.list("commands", slices.Sorted(maps.Keys(pin.Commands)))
	f.list("agents", slices.Sorted(maps.Keys(pin.Agents)))
	return f.Map
}

func describeCodemode(c *spec.Codemode) value.Map {
	var f fields
	f.text("out_dir", c.OutDir)
	f.list("servers", c.Servers)
	if c.Compaction != nil {
		f.text("compaction", c.Compaction.Strategy)
		f.text("persist_dir", c.Compaction.PersistDir)
	}
	return f.Map
}
