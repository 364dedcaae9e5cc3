package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpctl/internal/definitions"
	"mcpctl/internal/host"
	"mcpctl/internal/program"
	"mcpctl/internal/value"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Entry is a server as one client is to have it.
type Entry struct {
	Fields     value.Map
	Definition *spec.Definition
	// Bridged says why it goes through `mcpctl run`, and Stored is then what that starts.
	Bridged string
	Stored  definitions.Stored
	Digest  string
}

// Encoder turns servers into entries. It is safe for concurrent use.
type Encoder struct {
	Host host.Host
	// Program is mcpctl's own stable path.
	Program func() (string, error)
	// Argv, if set, gives the `mcpctl run` for a server in place of one that names a digest.
	Argv func(program string, server *spec.Server) []string
	// TokenVariables are kept from the local servers that do not ask for them.
	TokenVariables []string

	// appliedPath, if set, is where to look for a program that the PATH lacks.
	appliedPath func() string

	stored  sync.Map // storedKey to storedValue, since most clients share a definition
	folders sync.Map // command to a function that gives its foldersOf
}

type storedKey struct {
	server *spec.Server
	scope  spec.Scope
}

type storedValue struct {
	line   definitions.Stored
	digest string
}

// Encode returns the entry for server, which is already the one that Server.For gave. It is a
// direct one where the client can say it faithfully, and goes through `mcpctl run` otherwise.
func (e *Encoder) Encode(server *spec.Server, provider *providers.Provider, scope spec.Scope) (Entry, error) {
	if scope != spec.System {
		return e.encode(server, provider, scope)
	}
	server, err := e.forEveryUser(server)
	if err != nil {
		return Entry{}, err
	}
	entry, err := e.encode(server, provider, scope)
	if err != nil {
		return entry, err
	}
	return entry, e.checkCommand(provider, entry)
}

func (e *Encoder) encode(server *spec.Server, provider *providers.Provider, scope spec.Scope) (Entry, error) {
	if slices.Contains(provider.Entry.Reserved, server.Name) {
		return Entry{}, Inexpressible.Errorf("%s reserves the name %s", provider.ID, server.Name).WithHint("rename the server")
	}
	server = e.withoutTokens(server, provider)
	fields, err := e.direct(server, provider, scope)
	switch {
	case err == nil:
		return Entry{Fields: finish(fields, server, provider), Definition: &server.Definition}, nil
	case server.Launch == spec.Direct:
		return Entry{}, Inexpressible.Errorf(`%s cannot have launch = "direct": %w`, server.Name, err).
			WithHint(`remove launch, or set launch = "auto" in an override %q block`, provider.ID)
	default:
		return e.bridged(server, provider, scope, err.Error())
	}
}

// withoutTokens leaves the entry alone for a client that passes on only a few basic variables.
func (e *Encoder) withoutTokens(server *spec.Server, provider *providers.Provider) *spec.Server {
	if provider.Environment.Only != nil {
		return server
	}
	return server.Without(e.TokenVariables)
}

func finish(fields value.Map, server *spec.Server, provider *providers.Provider) value.Map {
	fields = provider.Entry.Complete(server.Name, fields)
	if len(server.Extra) == 0 {
		return fields
	}
	return fields.Overlay(server.Extra)
}

func (e *Encoder) direct(server *spec.Server, provider *providers.Provider, scope spec.Scope) (value.Map, error) {
	definition := &server.Definition
	switch relativeCommand := isRelativeCommand(definition.Command); {
	case server.Launch == spec.Bridge:
		return nil, errors.New(`launch = "bridge"`)
	case server.Launch == spec.Auto && server.OAuth != nil:
		return nil, errors.New("one sign-in serves every client")
	case definition.PluginFiles != nil && scope != spec.User:
		return nil, errors.New("each user has a copy of the plugin in a place of their own")
	case !relativeCommand && !isRelative(definition.Cwd):
	case scope == spec.System && (startsAtHome(definition.Command.String()) || startsAtHome(definition.Cwd.String())):
		return nil, errors.New("~ is another folder for each user")
	case scope != spec.Project:
		anchored := *definition
		if anchored.Cwd = e.anchor(definition.Cwd, definition.Dir); relativeCommand {
			anchored.Command = e.anchor(definition.Command, definition.Dir)
		}
		definition = &anchored
	// A project's entry holds no path of this machine, and its client starts in the project.
	case relativeCommand && len(definition.Cwd) > 0, strings.HasPrefix(definition.Command.String(), "~"), strings.HasPrefix(definition.Cwd.String(), "~"):
		return nil, fmt.Errorf("%s would look for a relative path in another folder", provider.ID)
	}
	fields, err := provider.Encode(definition)
	if err != nil || scope == spec.Project { // A project's entry is for teammates on every OS.
		return fields, err
	}
	adapted := definition
	if e.Host.OS == "windows" {
		adapted, err = e.throughCmd(definition)
	} else if folders := e.shellFolders(server, provider, scope); len(folders) > 0 {
		adapted, err = e.withoutShell(definition, server.Launch, provider, folders)
	}
	if err != nil || adapted == definition {
		return fields, err
	}
	return provider.Encode(adapted)
}

func isRelative(path spec.Text) bool {
	return len(path) > 0 && !path[0].IsReference() && !filepath.IsAbs(path[0].Literal)
}

// isRelativeCommand leaves out a bare name, which is looked up on the PATH.
func isRelativeCommand(command spec.Text) bool {
	return isRelative(command) && strings.ContainsAny(command[0].Literal, "/"+string(filepath.Separator))
}

func (e *Encoder) anchor(path spec.Text, dir string) spec.Text {
	if !isRelative(path) {
		return path
	}
	if len(path) == 1 {
		return spec.Literal(e.Host.Resolve(dir, path[0].Literal))
	}
	// Resolve would drop the separator before a reference.
	folder, rest := filepath.Split(path[0].Literal)
	return spec.Literal(e.Host.Resolve(dir, folder) + string(filepath.Separator) + rest).Append(path[1:]...)
}

func (e *Encoder) bridged(server *spec.Server, provider *providers.Provider, scope spec.Scope, reason string) (Entry, error) {
	entry := Entry{Definition: &server.Definition, Bridged: reason}
	if e.Host.Foreign && scope != spec.Project {
		return entry, Inexpressible.Errorf("%s needs mcpctl run (%s), and %s cannot start this mcpctl", server.Name, reason, provider.ID).
			WithHint("apply with mcpctl for %s", e.Host.OS)
	}
	var env []spec.Pair
	if folders := e.shellFolders(server, provider, scope); len(folders) > 0 {
		env = []spec.Pair{{Name: program.PathVariable, Value: spec.Literal(strings.Join(folders, ":"))}}
	}
	program := "mcpctl"
	if scope != spec.Project {
		var err error
		if program, err = e.Program(); err != nil {
			return entry, fmt.Errorf("cannot find mcpctl's own path: %w", err)
		}
	}
	var argv []string
	if e.Argv != nil {
		argv = e.Argv(program, server)
	} else {
		stored := e.store(server, scope)
		entry.Stored, entry.Digest = stored.line, stored.digest
		argv = e.call(server.Name, stored.digest, scope).Argv(program)
	}
	fields, err := provider.EncodeRun(argv, entry.Definition, env...)
	if err != nil {
		return entry, Inexpressible.Errorf("%s cannot be written for %s, not even through mcpctl run: %w", server.Name, provider.ID, err).
			WithHint("use a secret block in place of the variable, or leave %s out of the server's clients", provider.ID)
	}
	entry.Fields = finish(fields, server, provider)
	return entry, nil
}

func (e *Encoder) call(name, digest string, scope spec.Scope) definitions.Call {
	call := definitions.Call{Name: name, Digest: digest, Project: scope == spec.Project}
	if scope == spec.System {
		call.StateDir = e.Host.SystemStateDir()
	} else if dir := e.Host.StateDir(); scope == spec.User && dir != e.Host.DefaultStateDir() {
		call.StateDir = dir
	}
	return call
}

func (e *Encoder) store(server *spec.Server, scope spec.Scope) storedValue {
	key := storedKey{server, scope}
	if known, found := e.stored.Load(key); found {
		return known.(storedValue)
	}
	// Without the folder, the digest stays the same when the spec moves.
	definition := server.Definition
	if scope == spec.Project || !definition.UsesSecret() && len(definition.EnvFiles) == 0 && definition.Package == nil && definition.PluginFiles == nil &&
		!isRelativeCommand(definition.Command) && !isRelative(definition.Cwd) {
		definition.Dir = ""
	}
	if scope != spec.User {
		definition = definition.InPluginStore(spec.AnyPluginStore)
	}
	line := definitions.Encode(server.Name, &definition)
	stored := storedValue{line, line.Digest()}
	e.stored.Store(key, stored)
	return stored
}

// wanted returns the one entry that is right for all the targets that share a file. It is nil
// if none of them gets the server.
func (b *builder) wanted(server *spec.Server, targets []spec.Target) (*Entry, error) {
	var readers []reader
	for _, target := range targets {
		if variant := b.Spec.ServerFor(server, target); variant != nil {
			readers = append(readers, reader{variant, providers.Find(target.Type)})
		}
	}
	if len(readers) == 0 {
		return nil, nil
	}
	scope := targets[0].Scope
	entry, err := agree(readers, func(r reader) (Entry, error) { return b.encoder.Encode(r.server, r.provider, scope) })
	if entry == nil && err == nil && !slices.ContainsFunc(readers, func(r reader) bool { return r.server.Launch == spec.Direct }) {
		entry, err = agree(readers, func(r reader) (Entry, error) {
			return b.encoder.bridged(b.encoder.withoutTokens(r.server, r.provider), r.provider, scope, "the clients that share this file would read a direct entry differently")
		})
	}
	if entry == nil && err == nil {
		err = SharedFile.Errorf("no one entry for %s is right for all the clients that share this file", server.Name).
			WithHint("make its overrides agree, or give one of the clients another path")
	}
	return entry, err
}

// checkAudience looks for a target that is not to get server, but would find it in a shared file.
// A role is a limit, so it refuses the server. A server's own clients only choose the files.
func (sp *sitePlanner) checkAudience(server *spec.Server) error {
	if len(sp.targets) < 2 {
		return nil
	}
	gets := func(t spec.Target) bool { return sp.Spec.ServerFor(server, t) != nil }
	chosen := slices.IndexFunc(sp.targets, gets)
	if chosen < 0 {
		return nil
	}
	for _, target := range sp.targets {
		if gets(target) {
			continue
		}
		if target.Role != "" && !sp.Spec.Role(target.Role).Has(server) {
			return SharedFile.Errorf("%s is not to get %s, but reads the same file as %s", target.ID, server.Name, sp.targets[chosen].ID).
				WithHint("give the server to both or to neither, or give one of the clients another scope")
		}
		sp.part.Warnings = append(sp.part.Warnings, Warning{
			Client: target.ID, Server: server.Name,
			Message: fmt.Sprintf("%s gets %s too, as it reads the same file as %s", target.ID, server.Name, sp.targets[chosen].ID),
		})
	}
	return nil
}

// reader is a client that reads a shared file, with the server as it is to get it.
type reader struct {
	server   *spec.Server
	provider *providers.Provider
}

// agree returns one reader's entry that means to each of the others what their own would, or nil.
func agree(readers []reader, encode func(reader) (Entry, error)) (*Entry, error) {
	entries := make([]Entry, len(readers))
	for i, r := range readers {
		var err error
		if entries[i], err = encode(r); err != nil {
			return nil, err
		}
	}
candidates:
	for i := range entries {
		for j, r := range readers {
			shape, own := &r.provider.Entry, entries[j].Fields
			if i != j && !shape.Owned(entries[i].Fields, shape.Claims(own)).Equal(shape.Owned(own, shape.Claims(own))) {
				continue candidates
			}
		}
		return &entries[i], nil
	}
	return nil, nil
}

// definitionOf returns what an entry really starts: the stored definition behind a `mcpctl run`.
func (r *Records) definitionOf(provider *providers.Provider, entry value.Map) *spec.Definition {
	decoded, ok := provider.Decode(entry)
	if !ok {
		return nil
	}
	if stored := r.Behind(&decoded.Definition); stored != nil {
		return stored
	}
	return &decoded.Definition
}

// Behind returns the stored definition that an entry's `mcpctl run` names, or nil.
func (r *Records) Behind(entry *spec.Definition) *spec.Definition {
	call, isRun := definitions.ParseCall(entry)
	for _, store := range r.Stores {
		if stored := store.Get(call.Digest); isRun && stored != "" {
			_, definition, _ := stored.Decode() // One that cannot be read is as good as missing.
			return definition
		}
	}
	return nil
}
