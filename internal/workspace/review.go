package workspace

import (
	"fmt"
	"path/filepath"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/review"
	"mcpctl/internal/revision"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// Review compares the spec and its lock with those at a git ref.
func Review(options Options, ref string, servers []string) (*plan.Report, error) {
	path, err := spec.Find(options.File, options.Host)
	if err != nil {
		return nil, err
	}
	sources, err := spec.Read(path)
	if err != nil {
		return nil, err
	}
	inputs, err := options.inputs()
	if err != nil {
		return nil, err
	}
	// What this machine has installed is nothing to a reviewer.
	inputs.Catalog = providers.Catalog(func() []string { return nil })
	inputs.FindConditions = true
	head, err := reviewSide(sources, inputs, lockfile.InDir(filepath.Dir(path)))
	if err != nil {
		return nil, err
	}
	base, err := baseSide(path, ref, inputs)
	if err != nil {
		return nil, err
	}
	for _, name := range servers {
		if head.Spec.Server(name) == nil && base.Spec.Server(name) == nil {
			return nil, UnknownServer(name, nil)
		}
	}
	report, err := review.Compare(ref, base, head, servers)
	if err == nil {
		report.Failures = append(report.Failures, plan.Check(head.Spec, options.Host)...)
	}
	return report, err
}

func baseSide(path, ref string, inputs spec.Options) (review.Side, error) {
	side := review.Side{Spec: &spec.Spec{}, Lock: &lockfile.Lock{}}
	old, err := revision.Open(filepath.Dir(path), ref)
	if err != nil {
		return side, err
	}
	sources, err := old.Sources(filepath.Base(path))
	if err != nil || sources == nil {
		return side, err
	}
	inputs.IgnoreUnknownVars = true
	// A lock that was stale then must not stop the change that mends it.
	if side, err = reviewSide(sources, inputs, old.ReadFile); side.Lock == nil {
		return side, fmt.Errorf("at %s: %w", ref, err)
	}
	return side, nil
}

// reviewSide sets Lock in spite of an error if the lock was read and only does not cover the spec.
func reviewSide(sources []spec.Source, inputs spec.Options, read lockfile.ReadFile) (side review.Side, err error) {
	if side.Spec, err = spec.Load(sources, inputs); err != nil {
		return side, err
	}
	side.Lock, err = bindAnywhere(side.Spec, inputs.Host, read)
	side.Elsewhere = map[string]*spec.Spec{}
	for _, system := range []string{"darwin", "linux", "windows"} {
		if system == inputs.Host.OS {
			continue
		}
		there := inputs
		there.Host.OS = system
		// A spec need not work everywhere, and what the lock lacks shows as it was asked for.
		if s, err := spec.Load(sources, there); err == nil {
			_, _ = bindAnywhere(s, inputs.Host, read)
			side.Elsewhere[system] = s
		} else if fault.From(err).Code == spec.TooLarge {
			return review.Side{}, err
		}
	}
	return side, err
}

// bindAnywhere is bind without the place where this machine keeps plugins.
func bindAnywhere(s *spec.Spec, h host.Host, read lockfile.ReadFile) (*lockfile.Lock, error) {
	lock, _, err := bind(s, h, read)
	for _, server := range s.Servers {
		server.Definition = server.InPluginStore(spec.AnyPluginStore)
	}
	return lock, err
}
