package lockfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"mcpctl/internal/registry"
	"mcpctl/spec"
)

// Use is a server block or one of its overrides, with the keys of its entries in the lock.
type Use struct {
	Server *spec.Server
	// Name is the server's name, and Key is that or "SERVER/OVERRIDE". An override without
	// an entry under Key uses the one under Name.
	Name, Key string
	// SnapshotKey is Name if an override reaches the same server as its block, and Key if not.
	SnapshotKey string
}

// Uses lists a server that is not bound yet, and then its overrides.
func Uses(server *spec.Server) []Use {
	uses := []Use{{server, server.Name, server.Name, server.Name}}
	for _, label := range slices.Sorted(maps.Keys(server.Overrides)) {
		use := Use{server.Overrides[label], server.Name, server.Name + "/" + label, server.Name}
		if !sameServer(server.Definition, use.Server.Definition) {
			use.SnapshotKey = use.Key
		}
		uses = append(uses, use)
	}
	return uses
}

func sameServer(a, b spec.Definition) bool {
	a.Tools, a.Timeout = b.Tools, b.Timeout
	return reflect.DeepEqual(a, b)
}

// Bind puts the lock into every server of s. It binds all that it can, and joins the errors of
// the rest.
func (l *Lock) Bind(s *spec.Spec) error {
	var errs []error
	for _, server := range s.Servers {
		errs = append(errs, l.BindServer(server))
	}
	return errors.Join(errs...)
}

// BindServer puts the lock into a server and its overrides, once. A Package that is left is an
// npm or Python package with all its fields set; every other has become a Command or a URL.
// What is not enabled need not be in the lock.
func (l *Lock) BindServer(server *spec.Server) error {
	var failed error
	for _, use := range Uses(server) {
		definition, err := l.Source(use)
		if err == nil && definition.Tools.Pin {
			var snapshot *Snapshot
			if snapshot, err = l.Snapshot(use.SnapshotKey); err == nil {
				definition.Tools.Pinned = snapshot.Pins()
			}
		}
		use.Server.Definition = definition
		if err != nil && use.Server.Enabled && failed == nil {
			failed = fmt.Errorf("server %q: %w", use.Key, err)
		}
	}
	return failed
}

// Source returns a use's definition with its package or registry entry bound, and no pinned
// tools. After an error, it is the definition as it was.
func (l *Lock) Source(use Use) (spec.Definition, error) {
	definition, runArgs := use.Server.Definition, []spec.Text(nil)
	if wanted := definition.Package; wanted != nil && wanted.Ecosystem == spec.Registry {
		listing, ok := l.Listing(use, wanted.Request)
		if !ok {
			return definition, NotPinned(*wanted)
		}
		translated, err := l.Translate(listing, definition)
		if err != nil {
			return definition, err
		}
		definition, runArgs = translated.Definition, translated.DockerArgs
	}
	if definition.Package == nil {
		return definition, nil
	}
	pkg, ok := l.Package(use, *definition.Package)
	if !ok {
		return use.Server.Definition, NotPinned(*definition.Package)
	}
	definition.Package = nil
	switch {
	case pkg.Ecosystem == spec.OCI:
		return dockerRun(definition, pkg, runArgs), nil
	case use.Server.Launch == spec.Direct && pkg.Ecosystem == spec.NPM:
		return withCommand(definition, "npx", literals("-y", pkg.Name+"@"+pkg.Version)), nil
	case use.Server.Launch == spec.Direct:
		return withCommand(definition, "uvx", literals(pkg.Name+"=="+pkg.Version)), nil
	}
	if _, err := l.Tree(pkg); err != nil {
		return use.Server.Definition, err
	}
	definition.Package = &spec.Package{
		Ecosystem: pkg.Ecosystem, Request: pkg.Request,
		Name: pkg.Name, Version: pkg.Version, Tree: string(pkg.Tree), Program: pkg.Program,
	}
	return definition, nil
}

// Package returns the entry that answers what a use asks for.
func (t Tables) Package(use Use, wanted spec.Package) (Package, bool) {
	return lookUp(t.Packages, use, func(p Package) bool { return p.Ecosystem == wanted.Ecosystem && p.Request == wanted.Request })
}

// Listing is like Package.
func (t Tables) Listing(use Use, request string) (Listing, bool) {
	return lookUp(t.Listings, use, func(l Listing) bool { return l.Request == request })
}

func lookUp[Entry any](table map[string]Entry, use Use, fits func(Entry) bool) (Entry, bool) {
	if entry, ok := table[use.Key]; ok && fits(entry) {
		return entry, true
	}
	entry, ok := table[use.Name]
	return entry, ok && fits(entry)
}

// AddManifest keeps a registry entry for Save.
func (l *Lock) AddManifest(server *registry.Server) (Digest, error) {
	content, err := json.MarshalIndent(server, "", "  ")
	return l.Add(manifests, content), err
}

// Manifest returns the registry entry that a listing pins.
func (l *Lock) Manifest(listing Listing) (*registry.Server, error) {
	part := Part{manifests, listing.Manifest}
	content, err := part.Read(l.ReadFile)
	if err != nil {
		return nil, err
	}
	var server registry.Server
	if err := json.Unmarshal(content, &server); err != nil {
		return nil, Invalid.Errorf("%s: %w", part.Path(), err)
	}
	if request, _ := ParseRequest(spec.Registry, listing.Request); server.Name != request.Name || server.Version != listing.Version {
		return nil, Invalid.Errorf("%s is not the entry for %q", part.Path(), listing.Request)
	}
	return &server, nil
}

// Translate fills a listing's inputs from a registry server's definition.
func (l *Lock) Translate(listing Listing, definition spec.Definition) (registry.Translation, error) {
	server, err := l.Manifest(listing)
	if err != nil {
		return registry.Translation{}, err
	}
	return server.Translate(definition)
}

// NotPinned is the error for a package that the lock lacks, or that no lock could have.
func NotPinned(wanted spec.Package) error {
	if _, err := ParseRequest(wanted.Ecosystem, wanted.Request); err != nil {
		return err
	}
	return notLocked("%s = %q is", wanted.Ecosystem, wanted.Request)
}

func notLocked(subject string, args ...any) error {
	return Stale.Errorf("%s not in %s", fmt.Sprintf(subject, args...), Name).WithHint("run mcpctl lock")
}

// dockerRun passes variables by name, so that their values stay out of the arguments.
func dockerRun(definition spec.Definition, image Package, runArgs []spec.Text) spec.Definition {
	args := append(literals("run", "-i", "--rm"), runArgs...)
	var env []spec.Pair
	for _, pair := range definition.Env {
		if value, ok := pair.Value.AsLiteral(); ok && steersDocker(pair.Name) {
			args = append(args, literals("-e", pair.Name+"="+value)...)
			continue
		}
		args, env = append(args, literals("-e", pair.Name)...), append(env, pair)
	}
	for _, name := range definition.PassEnv {
		args = append(args, literals("-e", name)...)
	}
	definition.Env = env
	return withCommand(definition, "docker", append(args, spec.Literal(image.Name+"@"+string(image.Image))))
}

// steersDocker reports whether a variable meant for the container would also change what the
// docker command does.
func steersDocker(name string) bool {
	return slices.Contains([]string{"HOME", "PATH", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG"}, name)
}

func withCommand(definition spec.Definition, command string, args []spec.Text) spec.Definition {
	definition.Command, definition.Args = spec.Literal(command), append(args, definition.Args...)
	return definition
}

func literals(words ...string) []spec.Text {
	texts := make([]spec.Text, len(words))
	for i, word := range words {
		texts[i] = spec.Literal(word)
	}
	return texts
}
