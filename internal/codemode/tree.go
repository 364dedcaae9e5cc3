// Package codemode generates a TypeScript SDK from the snapshots of servers, the same bytes for the
// same snapshots. It also searches them, and shortens results for a model.
package codemode

import (
	_ "embed"
	"fmt"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/codemode/typescript"
	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/parallel"
	"mcpctl/plan"
)

// Target is the name that code mode has among the clients of a plan.
const Target = "codemode"

// NotSaved is the code for a report or a result that cannot be written.
const NotSaved fault.Code = "write_failed"

const notice = plan.GeneratedNotice + "\n"

var (
	//go:embed template/README.md
	readme string
	//go:embed template/package.json
	packageJSON string
	//go:embed template/tsconfig.json
	tsconfig string
	//go:embed template/runtime.js
	runtimeJS string
	//go:embed template/runtime.d.ts
	runtimeTypes string
	//go:embed template/scripts.md
	scriptsReadme string
)

// Server is a server with what it offered when it was locked.
type Server struct {
	Name string
	*lockfile.Snapshot
	// Policy leaves out the tools that could not be called.
	Policy bridge.ToolPolicy
}

// Tree is all that is generated.
type Tree struct {
	Files    []File
	Warnings []Warning
	Size     plan.CatalogSize
}

// File is one file of a Tree.
type File struct {
	// Path has slashes, and starts at the tree's top.
	Path string
	// Server is empty for a file that all of them share.
	Server  string
	Content []byte
	// Seed marks a file that is written once, and is then the user's.
	Seed bool
}

// Warning tells of a schema that was not understood.
type Warning struct{ Server, Message string }

// Generate makes the tree. spec is the path of the spec from the tree's top, with slashes.
func Generate(servers []Server, spec string) *Tree {
	tree := &Tree{}
	all := readServers(servers)
	var tools []*tool
	for _, s := range all {
		tools = append(tools, s.tools...)
	}
	parallel.Compute(len(tools), func(i int) { tools[i].render() })

	catalog := renderCatalog(all)
	tree.Size = plan.CatalogSize{Tools: len(tools), CatalogBytes: len(catalog)}
	tree.Files = []File{
		{Path: "README.md", Content: renderReadme(all)},
		{Path: "catalog.json", Content: catalog},
		{Path: "package.json", Content: []byte(packageJSON)},
		{Path: "runtime.d.ts", Content: []byte(runtimeTypes)},
		{Path: "runtime.js", Content: []byte(strings.Replace(runtimeJS, `"../mcp.hcl"`, typescript.Quote(spec), 1))},
		{Path: "tsconfig.json", Content: []byte(tsconfig), Seed: true},
		{Path: "scripts/README.md", Content: []byte(scriptsReadme), Seed: true},
		{Path: "scripts/starter.ts", Content: renderStarter(all), Seed: true},
	}
	for _, s := range all {
		tree.Files = append(tree.Files, File{Path: "servers/" + s.folder + "/index.ts", Server: s.Name, Content: s.renderIndex()})
		for _, t := range s.tools {
			tree.Files = append(tree.Files, File{Path: t.path(), Server: s.Name, Content: t.source})
			tree.Size.DefinitionBytes += t.definitionBytes
			tree.Warnings = append(tree.Warnings, t.warnings()...)
		}
	}
	return tree
}

// server is a Server with its place in the tree.
type server struct {
	Server
	folder string
	tools  []*tool
}

func readServers(servers []Server) []*server {
	names := make([]string, len(servers))
	for i, s := range servers {
		names[i] = s.Name
	}
	all := make([]*server, len(servers))
	for i, folder := range fileNames(names) {
		all[i] = &server{Server: servers[i], folder: folder}
		all[i].nameTools()
	}
	return all
}

// nameTools names the hidden tools too, so that a change of the policy renames nothing.
func (s *server) nameTools() {
	files, functions := toolNames(s.Tools)
	for i, item := range s.Tools {
		if item.Name != "" && s.Policy.Refusal(item) == nil {
			s.tools = append(s.tools, &tool{Item: item, server: s, file: files[i], function: functions[i]})
		}
	}
}

func (s *server) renderIndex() []byte {
	out := []byte(notice)
	for _, t := range s.tools {
		out = fmt.Appendf(out, "export { %s, type %s, type %s } from \"#servers/%s/tools/%s.ts\";\n", t.function, t.types.InputName, t.types.OutputName, s.folder, t.file)
	}
	if len(s.tools) == 0 {
		out = append(out, "export {};\n"...)
	}
	return out
}

func renderReadme(servers []*server) []byte {
	out := []byte(readme)
	for _, s := range servers {
		out = fmt.Appendf(out, "| `#servers/%s` | %d | %d | %d |\n", s.folder, len(s.tools), len(s.Resources), len(s.Prompts))
	}
	return out
}

// renderStarter calls nothing: even a tool that only reads may print secrets.
func renderStarter(servers []*server) []byte {
	for _, s := range servers {
		if len(s.tools) > 0 {
			first := s.tools[0]
			return fmt.Appendf(nil, `import * as server from "#servers/%[1]s";

console.log("%[2]s has these functions:", Object.keys(server).join(", "));

// Read ../%[3]s for the arguments, then try:
// console.log(await server.%[4]s({}));
`, s.folder, s.Name, first.path(), first.function)
		}
	}
	return []byte("console.log(\"No server has tools yet. Add one to mcp.hcl, then run mcpctl lock and mcpctl apply.\");\n")
}
