package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpctl/internal/definitions"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/safefile"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Error codes of the system scope.
const (
	ExclusiveRequired fault.Code = "exclusive_required"
	NotForEveryUser   fault.Code = "not_for_every_user"
	NotRootOnly       fault.Code = "not_root_only"
)

const specHint = "keep the spec where every user can read it, such as /etc/mcpctl (inside the image, with --root)"

// checkTarget refuses a target whose file at path mcpctl must not write.
func checkTarget(target spec.Target, h host.Host, path string) error {
	switch provider := providers.Find(target.Type); {
	case h.Root != "" && target.Scope != spec.System:
		return ScopeUnsupported.Errorf("--root is for the system scope, and %s has the %s scope", target.ID, target.Scope).
			WithHint(`set scope = "system", or apply this client without --root`)
	case provider.Excludes(target.Scope, path) && !target.Exclusive:
		return ExclusiveRequired.Errorf("%s turns off every user's own, project and plugin servers in %s", path, provider.Name).
			WithHint("if you want that, add client %q { exclusive = true }; if not, apply at user scope for each user", target.ID)
	default:
		return nil
	}
}

// checkSite says why a site cannot be given servers. A destroy needs none of that.
func (sp *sitePlanner) checkSite() error {
	if sp.destroy || len(sp.targets) == 0 {
		return nil
	}
	for _, target := range sp.targets {
		if err := checkTarget(target, sp.Host, sp.layers[0].File.Path); err != nil {
			return err
		}
	}
	return sp.checkReadable(sp.layers[0])
}

// checkWritable says why a layer's file must not be changed.
func (a *Actual) checkWritable(layer *Layer) error {
	file := layer.File
	for _, path := range []string{file.Path, a.Spec.Path} {
		if !utf8.ValidString(path) {
			return FileInTheWay.Errorf("the path %q is not valid UTF-8, so a change could not be recorded", path).
				WithHint("rename the folder, or reach it through a link with a plain name")
		}
	}
	if err := a.Places.System.CheckImage(file.Path); err != nil {
		return FileInTheWay.Errorf("%s: %w", file.Path, err).WithHint("make the link relative, or run mcpctl inside the image")
	}
	// A repository can hold links, and its spec is what was reviewed.
	if layer.Target.Scope == spec.Project && safefile.Inside(a.Spec.Dir, file.Path) && !a.Places.Project.Contains(file.Path, file.Resolved) {
		return FileInTheWay.Errorf("%s leads to %s, which is not among the project's files", file.Path, file.Resolved).
			WithHint("replace the link, or if you mean that file, name it: client %q { path = %q }", layer.Target.ID, a.Host.Abbreviate(file.Resolved))
	}
	if err := safefile.CheckLinks(file.Path, file.Resolved); err != nil {
		return FileInTheWay.Errorf("%w", err).WithHint("run mcpctl as that user")
	}
	err := file.CheckWritable(a.Host)
	if err != nil && layer.Target.Scope == spec.System && os.Geteuid() > 0 && a.Host.Root == "" {
		return fault.From(err).WithHint("the system scope needs root: use sudo -H and no --home, or see the plan with --root DIR")
	}
	return err
}

// checkReadable says why the client would not read a system file's servers for every user.
func (a *Actual) checkReadable(layer *Layer) error {
	if layer.Target.Scope != spec.System {
		return nil
	}
	if err := safefile.CheckPublic(a.Host.Root, layer.File.Path); err != nil {
		return NotForEveryUser.Errorf("%w", err).WithHint("check that it holds no secret, then open it with chmod a+rX")
	}
	return checkRootOnly(layer.File.Provider, a.Host, layer.File.Path)
}

// checkRootOnly does not judge an image, whose owners are often set when it is packed.
func checkRootOnly(provider *providers.Provider, h host.Host, path string) error {
	if !provider.Files.SystemRules.RootOnly || h.Root != "" {
		return nil
	}
	if err := safefile.CheckRootOnly(path); err != nil {
		return NotRootOnly.Errorf("%s would skip %s, as %w", provider.Name, path, err).WithHint("give it to root with chown, and chmod go-w")
	}
	return nil
}

// warnOfExclusion says that a system file is about to turn other servers off, or already does.
func (sp *sitePlanner) warnOfExclusion(edit *Edit) {
	provider, warning := edit.File.Provider, Warning{Client: edit.Target.ID}
	if !provider.Files.SystemRules.Exclusive || sp.destroy {
		return
	}
	switch managed := provider.Candidates(spec.System, sp.Host, "")[0]; {
	case provider.Excludes(edit.Target.Scope, edit.File.Path) && edit.Writes():
		warning.Message = fmt.Sprintf("while %s exists, %s loads only its servers: every user's own, project and plugin servers are off", edit.File.Path, provider.Name)
	case edit.Target.Scope != spec.System && providers.Exists(managed):
		warning.Message = fmt.Sprintf("%s ignores the servers in %s while %s exists", provider.Name, sp.Host.Abbreviate(edit.File.Path), managed)
	default:
		return
	}
	sp.part.Warnings = append(sp.part.Warnings, warning)
}

// forEveryUser returns server as the system scope stores it: with the folder that it starts from
// as the running system names it, and with nothing that only the applying user has.
func (e *Encoder) forEveryUser(server *spec.Server) (*spec.Server, error) {
	h, shared := e.Host, *server
	if server.PluginFiles != nil {
		return nil, NotForEveryUser.Errorf("%s runs from its plugin's files, which are private to each user", server.Name).
			WithHint("apply the plugin at user scope, or leave this client out of its clients")
	}
	texts := literals(server)
	if len(pathsIn(texts, h.Home)) > 0 {
		return nil, NotForEveryUser.Errorf("%s names %s, which is one user's home", server.Name, h.Home).
			WithHint(`for each user's own, write env("HOME"), or ~/ in a command, cwd or secret's file`)
	}
	dir, inImage := h.InImage(server.Dir)
	files, named := filesOf(&server.Definition), pathsIn(texts, dir)
	relative := slices.ContainsFunc(files, func(path string) bool { return !filepath.IsAbs(path) })
	// The image may have a folder of its own where the builder has the spec.
	if !inImage && (relative || len(named) > 0 && !providers.Exists(filepath.Join(h.Root, dir))) {
		return nil, NotForEveryUser.Errorf("%s needs files in %s, which is not in the image", server.Name, dir).WithHint(specHint)
	}
	if relative || len(named) > 0 {
		if err := safefile.CheckPublic(h.Root, filepath.Join(h.Root, dir)); err != nil {
			return nil, NotForEveryUser.Errorf("%s needs files in %s, and %w", server.Name, dir, err).WithHint(specHint)
		}
	}
	for _, path := range slices.Concat(files, named) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if err := safefile.CheckPublic(h.Root, filepath.Join(h.Root, path)); err != nil {
			return nil, NotForEveryUser.Errorf("%s needs %s, and %w", server.Name, path, err).
				WithHint("put it where every user can read it, such as /usr/local; for a secret, give each user a file of their own below ~/")
		}
	}
	if shared.Dir = dir; !relative {
		shared.Dir = h.SystemStateDir() // It holds a copy of each package's tree.
	}
	return &shared, nil
}

// pathDelimiters may stand beside a path in an option, a list, a URL, JSON or a shell command.
const pathDelimiters = " \t\n=:,;?&|@\"'()<>[]"

// pathsIn returns the paths in texts that are dir or lie below it.
func pathsIn(texts []string, dir string) (paths []string) {
	if filepath.Dir(dir) == dir {
		return nil
	}
	for _, text := range texts {
		for from := 0; ; {
			i := strings.Index(text[from:], dir)
			if i < 0 {
				break
			}
			before, rest := text[:from+i], text[from+i+len(dir):]
			from += i + 1
			if !precedesPath(before) || rest != "" && !os.IsPathSeparator(rest[0]) && !strings.Contains(pathDelimiters, rest[:1]) {
				continue
			}
			// A delimiter may end the path, or be part of a file's name.
			paths = append(paths, dir+rest)
			if end := strings.IndexAny(rest, pathDelimiters); end >= 0 {
				paths = append(paths, dir+rest[:end])
			}
		}
	}
	return paths
}

// precedesPath reports whether a path can begin after text, as after "--dir=", "-I", "file://" or "sqlite:///".
func precedesPath(text string) bool {
	word := text[strings.LastIndexAny(text, pathDelimiters)+1:]
	return word == "" || word == "//" || word == "///" || len(word) == 2 && word[0] == '-'
}

// literals lists all the text of a server that may name a file.
func literals(server *spec.Server) []string {
	texts := append(slices.Clone(server.EnvFiles), string(server.Extra.Value().AppendJSON(nil)))
	for text := range server.Texts() {
		texts = append(texts, text.String())
		for _, part := range *text {
			if part.Default != nil {
				texts = append(texts, *part.Default)
			}
			if part.Secret != nil {
				texts = append(append(texts, part.Secret.File), part.Secret.Command...)
			}
		}
	}
	return texts
}

// filesOf lists what it takes to start d, apart from each user's own files. A relative path starts at d.Dir.
func filesOf(d *spec.Definition) []string {
	files := slices.Clone(d.EnvFiles)
	if isRelativeCommand(d.Command) || filepath.IsAbs(d.Command.String()) {
		files = append(files, d.Command.String())
	}
	if isRelative(d.Cwd) || filepath.IsAbs(d.Cwd.String()) {
		files = append(files, d.Cwd.String())
	}
	for text := range d.Texts() {
		for _, part := range *text {
			if part.Secret == nil {
				continue
			}
			files = append(files, part.Secret.File)
			// A secret's command runs in the spec's folder, so any of its words may name a file there.
			for word := range strings.FieldsSeq(strings.Join(part.Secret.Command, " ")) {
				if _, err := os.Lstat(filepath.Join(d.Dir, word)); err == nil && !filepath.IsAbs(word) {
					files = append(files, word)
				}
			}
		}
	}
	return slices.DeleteFunc(files, func(path string) bool { return path == "" || startsAtHome(path) })
}

func startsAtHome(path string) bool {
	return path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)
}

// checkCommand says why some user's client would not start a system entry.
func (e *Encoder) checkCommand(provider *providers.Provider, entry Entry) error {
	decoded, ok := provider.Decode(entry.Fields)
	command := decoded.Command.String()
	if !ok || !filepath.IsAbs(command) {
		return nil
	}
	if err := safefile.CheckPublic(e.Host.Root, filepath.Join(e.Host.Root, command)); err != nil {
		return NotForEveryUser.Errorf("not every user can start %s: %w", command, err).WithHint("install it in a place like /usr/local/bin")
	}
	if info, err := os.Stat(filepath.Join(e.Host.Root, command)); err == nil && info.Mode()&0o101 == 0o100 {
		return NotForEveryUser.Errorf("not every user can start %s, which only its owner or group may run", command).WithHint("chmod a+x it")
	}
	if !providers.Exists(command) {
		return nil
	}
	return checkRootOnly(provider, e.Host, command)
}

// programFor returns the path by which entries start mcpctl on a host, or in its image.
func programFor(h host.Host) (string, error) {
	if named := h.Getenv("MCPCTL_PROGRAM"); named != "" {
		return named, nil
	}
	own, err := definitions.Program()
	if err != nil || h.Root == "" {
		return own, err
	}
	own, _ = h.InImage(own)
	for _, path := range []string{"/usr/local/bin/mcpctl", "/usr/bin/mcpctl", own} {
		if providers.Exists(filepath.Join(h.Root, path)) {
			return path, nil
		}
	}
	return "mcpctl", nil // It is not in the image yet, and will be on the PATH.
}
