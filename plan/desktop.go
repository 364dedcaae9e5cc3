package plan

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpctl/internal/program"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

// shellFolders returns the folders of the programs that server needs, where only the shell's
// PATH has them and the client may lack that. Windows gives every program the same PATH.
func (e *Encoder) shellFolders(server *spec.Server, provider *providers.Provider, scope spec.Scope) []string {
	if !provider.Desktop || scope != spec.User || e.Host.OS == "windows" || e.Host.Foreign || e.Argv != nil ||
		slices.ContainsFunc(server.Env, func(pair spec.Pair) bool { return pair.Name == "PATH" }) {
		return nil
	}
	var folders []string
	for _, command := range programsOf(&server.Definition) {
		for _, folder := range e.foldersOf(command) {
			if !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// programsOf lists the commands that run when d starts.
func programsOf(d *spec.Definition) []string {
	var commands []string
	if command, _ := d.Command.AsLiteral(); isRelativeCommand(d.Command) && command != "" && !startsAtHome(command) {
		commands = append(commands, filepath.Join(d.Dir, command))
	} else if command != "" {
		commands = append(commands, command)
	}
	if d.Package != nil && d.Package.Ecosystem == spec.NPM {
		commands = append(commands, "npm", "node")
	} else if d.Package != nil {
		commands = append(commands, "uv")
	}
	for text := range d.Texts() {
		for _, part := range *text {
			if part.Secret != nil && len(part.Secret.Command) > 0 {
				commands = append(commands, part.Secret.Command[0])
			}
		}
	}
	return commands
}

// foldersOf is shellFolders for one command and its interpreter.
func (e *Encoder) foldersOf(command string) []string {
	once, _ := e.folders.LoadOrStore(command, sync.OnceValue(func() []string { return e.findFolders(command) }))
	return once.(func() []string)()
}

func (e *Encoder) findFolders(command string) []string {
	var folders []string
	path, shellOnly := e.lookUp(command)
	if shellOnly {
		folders = append(folders, filepath.Dir(path))
	}
	if interpreter := interpreterOf(path); interpreter != "" {
		if path, shellOnly = e.lookUp(interpreter); shellOnly {
			folders = append(folders, filepath.Dir(path))
		}
	}
	return folders
}

// lookUp returns the file that a desktop program would start for command, or else the one that
// the shell would. It is empty if there is neither.
func (e *Encoder) lookUp(command string) (path string, shellOnly bool) {
	if path, err := program.Locate(e.Host, command, e.Host.Home, program.Environ{"PATH=" + program.DesktopPath(e.Host.OS)}); err == nil {
		return path, false
	}
	path, err := program.Locate(e.Host, command, e.Host.Home, program.Environ{"PATH=" + e.Host.Getenv("PATH")})
	// Cron and Ansible lack the shell's PATH too, and must not undo what an apply from the shell found.
	if err != nil && e.appliedPath != nil {
		path, err = program.Locate(e.Host, command, e.Host.Home, program.Environ{"PATH=" + e.appliedPath()})
	}
	// fnm makes a link for each shell, which goes when the user logs out.
	if strings.Contains(path, "/fnm_multishells/") {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, command)
		}
	}
	return path, err == nil
}

// appliedPath is a PATH of the folders that earlier applies have put into the desktop clients' entries.
func (a *Actual) appliedPath() string {
	var paths []string
	note := func(env value.Value) {
		path := env.At(program.PathVariable).Text
		if direct, found := strings.CutSuffix(env.At("PATH").Text, ":"+program.DesktopPath(a.Host.OS)); found {
			path = direct
		}
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, s := range a.sites {
		for _, layer := range s.layers {
			if !layer.File.Provider.Desktop || layer.Target.Scope != spec.User || layer.File.Err != nil {
				continue
			}
			for name := range layer.Record.Entries {
				entry, _ := layer.File.Document.Entry(name)
				for _, field := range entry.Fields {
					note(field.Value)
				}
			}
		}
	}
	slices.Sort(paths)
	return strings.Join(paths, ":")
}

// interpreterOf returns NAME if the file at path starts with #!/usr/bin/env NAME.
func interpreterOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReaderSize(file, 256).ReadSlice('\n') // Kernels read no more of it either.
	words := strings.Fields(strings.TrimPrefix(string(line), "#!"))
	if len(words) == 0 || !strings.HasSuffix(words[0], "/env") {
		return ""
	}
	for _, word := range words[1:] {
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

// withoutShell returns d, which needs programs in folders, as a desktop client can start it. A
// PATH in an entry replaces the client's own, which `mcpctl run` only adds to; so that is the
// better way unless the spec rules it out.
func (e *Encoder) withoutShell(d *spec.Definition, launch spec.Launch, provider *providers.Provider, folders []string) (*spec.Definition, error) {
	if launch != spec.Direct {
		return nil, errors.New(provider.ID + " may start without your shell's PATH")
	}
	found := *d
	if path, shellOnly := e.lookUp(d.Command.String()); shellOnly {
		found.Command = spec.Literal(path)
	}
	if !provider.Environment.Refused.Match("PATH") {
		path := strings.Join(folders, ":") + ":" + program.DesktopPath(e.Host.OS)
		found.Env = append(slices.Clone(d.Env), spec.Pair{Name: "PATH", Value: spec.Literal(path)})
	}
	return &found, nil
}
