package spec

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpctl/internal/host"
	"mcpctl/internal/parallel"
	"mcpctl/internal/safefile"
)

// Catalog is what a spec needs to know about the supported clients.
type Catalog struct {
	IDs []string
	// Aliases maps other names to IDs.
	Aliases map[string]string
	// Detect returns the IDs of the installed clients. It is called only for detected().
	Detect func() []string
}

// Options is everything outside its own files that a spec's meaning depends on.
type Options struct {
	Host     host.Host
	Catalog  Catalog
	Vars     map[string]string
	VarFiles []Source
	// IgnoreUnknownVars is for an older revision of a spec, which may lack a newer variable.
	IgnoreUnknownVars bool
	// FindConditions fills in Spec.Conditions.
	FindConditions bool
}

// ReadVarFile reads a file for Options.VarFiles.
func ReadVarFile(path string) (Source, error) { return readSource(path, MaxSize) }

// serverBatch is how many server blocks one goroutine decodes at a time.
const serverBatch = 16

func load(sources []Source, options Options) (*Spec, error) {
	s := &Spec{Path: sources[0].Path, Dir: filepath.Dir(sources[0].Path)}
	d := &decoder{scope: newScope(s.Dir, options.Host, options.Catalog)}
	top := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	texts := map[string][]byte{}
	for _, source := range sources {
		name := displayName(source.Path)
		bodies, text, problems := d.parse(source, name)
		texts[name], d.problems = text, append(d.problems, problems...)
		d.keepSpelling(string(text))
		for _, body := range bodies {
			d.mergeAttributes(top.Attributes, body.Attributes)
			top.Blocks = append(top.Blocks, body.Blocks...)
		}
	}
	if !d.problems.HasErrors() {
		d.decodeSpec(s, top, options)
	}
	if !d.problems.HasErrors() {
		if options.FindConditions {
			s.Conditions = findConditions(top, texts)
		}
		return s, nil
	}
	for _, problem := range d.problems {
		d.explainMissingName(problem)
	}
	return nil, Invalid.Errorf("%w", describe(d.problems, texts)).WithHint("docs/spec.md describes every block and attribute")
}

// displayName is path from the working directory, if it lies below that.
func displayName(path string) string {
	if cwd, err := os.Getwd(); err == nil && safefile.Inside(cwd, path) {
		path, _ = filepath.Rel(cwd, path)
	}
	return path
}

func (d *decoder) decodeSpec(s *Spec, top *hclsyntax.Body, options Options) {
	blocks := map[string][]*hclsyntax.Block{}
	for _, block := range d.check(top, schema{
		attributes: []string{"clients", "scope", "name", "env_files"},
		blocks: []blockSchema{
			{"server", true}, {"client", true}, {"variable", true}, {"locals", false}, {"secret", true},
			{"gateway", true}, {"role", true}, {"plugin", true}, {"codemode", false}, {"client_info", false},
		},
	}) {
		if len(block.Labels) == 1 && !IsServerName(block.Labels[0]) && block.Type != "variable" {
			d.errorf(block.LabelRanges[0], "Invalid name",
				"A %s's name starts with a letter or digit, and has only those, dashes and underscores.", block.Type)
		}
		blocks[block.Type] = append(blocks[block.Type], block)
	}

	detection := d.declareDetected()
	d.declareSecrets(blocks["secret"])
	d.declareVariables(blocks["variable"], options)
	d.declareLocals(blocks["locals"])
	for _, block := range blocks["secret"] {
		d.decodeSecret(block)
	}
	for _, block := range blocks["gateway"] {
		s.TokenVariables = append(s.TokenVariables, d.decodeGateway(block)...)
	}

	all := d.evaluate(top.Attributes)
	s.Name = d.word(all["name"])
	s.Scope = choice(d, all["scope"], User, User, Project, System)
	s.EnvFiles = listOf(d, all["env_files"], d.word)
	d.envFiles = s.EnvFiles
	d.decodeTargets(s, all["clients"], blocks["client"], blocks["role"], options.Host)
	if s.Detects = detection.called; s.Detects {
		d.markDetected(s, detection, top.Attributes["clients"])
	}

	s.Servers = d.decodeServers(blocks["server"])
	for _, block := range blocks["plugin"] {
		s.Plugins = append(s.Plugins, d.decodePlugin(block))
	}
	for _, block := range blocks["role"] {
		s.Roles = append(s.Roles, d.decodeRole(block, s))
	}
	for _, block := range blocks["codemode"] {
		s.Codemode = d.decodeCodemode(block, s)
	}
	for _, block := range blocks["client_info"] {
		info := d.flat(block, "name", "version")
		s.ClientInfo = ClientInfo{d.word(info["name"]), d.word(info["version"])}
	}
}

func (d *decoder) decodeServers(blocks []*hclsyntax.Block) []*Server {
	servers := make([]*Server, len(blocks))
	problems := make([]hcl.Diagnostics, (len(blocks)+serverBatch-1)/serverBatch)
	parallel.Compute(len(problems), func(batch int) {
		own := &decoder{scope: d.scope}
		for i := batch * serverBatch; i < min(len(blocks), (batch+1)*serverBatch); i++ {
			servers[i] = own.decodeServer(blocks[i])
		}
		problems[batch] = own.problems
	})
	d.problems = append(d.problems, slices.Concat(problems...)...)
	return servers
}
