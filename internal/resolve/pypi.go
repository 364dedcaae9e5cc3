package resolve

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/upstream"
)

// A tree is resolved for every Python from some version on. That version must not depend on the
// machine: it is the first of these for which the newest release that fits can be installed.
const oldestPython, newestPython = 10, 16

func resolvePyPI(ctx context.Context, m upstream.Machine, request lockfile.Request, out *Resolved) error {
	tree, warnings, err := wholeTree(ctx, m, request.Name, request.Wanted)
	if err != nil {
		return err
	}
	top := tree.Named(request.Name)[0]
	out.Version, out.Hashes, out.Program, out.Tree = top.Version, top.Hashes, top.Name, tree.Encode()
	for _, pin := range yanked(tree, warnings) {
		out.Warnings = append(out.Warnings, pin.Name+"=="+pin.Version+" is yanked")
	}
	return nil
}

// wholeTree obeys m.NoBuild: uv runs the code of a package without a wheel to learn its
// dependencies, and so never under --no-deps.
func wholeTree(ctx context.Context, m upstream.Machine, name, wanted string) (*lockfile.Requirements, string, error) {
	if !m.NoBuild {
		return newestPyPI(ctx, m, name, wanted)
	}
	alone, _, err := newestPyPI(ctx, m, name, wanted, "--no-deps")
	if err != nil {
		return nil, "", err
	}
	tree, warnings, err := newestPyPI(ctx, m, name, wanted, "--no-build")
	version := alone.Named(name)[0].Version
	// uv falls back on an older release in silence.
	if err == nil && tree.Named(name)[0].Version != version || err != nil && strings.Contains(err.Error(), "--no-build") {
		return nil, "", upstream.Failed.Errorf("%s %s cannot be resolved from wheels alone", name, version).
			WithHint("run mcpctl lock without --no-exec, which lets uv run a package's build script")
	}
	return tree, warnings, err
}

func newestPyPI(ctx context.Context, m upstream.Machine, name, wanted string, flags ...string) (tree *lockfile.Requirements, warnings string, err error) {
	for minor := oldestPython; minor <= newestPython; minor++ {
		tree, warnings, err = compile(ctx, m, name+wanted, fmt.Sprintf("3.%d", minor), flags...)
		if err == nil && len(tree.Named(name)) == 1 {
			return tree, warnings, nil
		}
		// Several versions mean that older Pythons would get an older release.
		if err != nil && (fault.From(err).Code != upstream.NoMatch || !strings.Contains(err.Error(), "Python")) {
			break
		}
	}
	if err == nil {
		err = upstream.NoMatch.Errorf("no single version of %s fits every platform", name).WithHint("ask for an exact version")
	}
	return nil, "", err
}

func compile(ctx context.Context, m upstream.Machine, requirements, python string, flags ...string) (tree *lockfile.Requirements, warnings string, err error) {
	err = inScratch(map[string][]byte{"requirements.in": []byte(requirements + "\n")}, func(dir string) error {
		output, said, err := m.UV(ctx, dir, append([]string{"pip", "compile", "requirements.in",
			"--universal", "--python-version=" + python, "--fork-strategy=requires-python", "--resolution=highest",
			// Without this, uv downloads the very Python that it resolves for.
			fmt.Sprintf("--python=>=3.%d", oldestPython),
			"--generate-hashes", "--refresh", "--strip-extras", "--no-header", "--no-annotate",
			"--no-emit-index-url", "--no-emit-find-links", "--no-emit-build-options"}, flags...)...)
		if err != nil {
			return err
		}
		if tree, err = lockfile.ParseRequirements(output); err != nil {
			return upstream.Failed.Errorf("uv's tree cannot be locked: %w", err)
		}
		tree.Python, warnings = python, said
		return nil
	})
	return tree, warnings, err
}

func yanked(tree *lockfile.Requirements, warnings string) []lockfile.Requirement {
	return slices.DeleteFunc(slices.Clone(tree.Pins), func(pin lockfile.Requirement) bool {
		return !strings.Contains(warnings, "`"+pin.Name+"=="+pin.Version+"` is yanked")
	})
}

func auditPyPI(ctx context.Context, m upstream.Machine, request lockfile.Request, pkg lockfile.Package, locked []byte, audit *Audit) error {
	tree, err := lockfile.ParseRequirements(locked)
	if err != nil {
		return lockfile.Invalid.Errorf("the tree of %s: %w", pkg.Name, err)
	}
	lines := make([]string, len(tree.Pins))
	for i, pin := range tree.Pins {
		lines[i] = pin.String()
	}
	current, warnings, err := compile(ctx, m, strings.Join(lines, "\n"), tree.Python, "--no-deps")
	if isGone(err) {
		gone := "a dependency of " + pkg.Name + "==" + pkg.Version
		for _, pin := range tree.Pins {
			if strings.Contains(err.Error(), " "+pin.Name+"=="+pin.Version) || strings.Contains(err.Error(), " "+pin.Name+"{") {
				gone = pin.Name + "==" + pin.Version
			}
		}
		audit.Broken = append(audit.Broken, Breakage{gone, true})
	} else if err != nil {
		return err
	} else {
		audit.Broken = brokenPyPI(tree, current, warnings)
	}
	for _, newer := range []struct {
		version *string
		wanted  string
	}{{&audit.Wanted, request.Wanted}, {&audit.Latest, ""}} {
		if newest, _, err := newestPyPI(ctx, m, pkg.Name, newer.wanted, "--no-deps"); err == nil {
			*newer.version = newest.Named(pkg.Name)[0].Version
		} else if !isGone(err) {
			return err
		}
	}
	return nil
}

// brokenPyPI lets a release gain files, as wheels for a new Python are added later. Those are
// never installed, having no hash in the tree.
func brokenPyPI(tree, current *lockfile.Requirements, warnings string) (broken []Breakage) {
	for _, pin := range yanked(tree, warnings) {
		broken = append(broken, Breakage{pin.Name + "==" + pin.Version, true})
	}
	for _, pin := range tree.Pins {
		for _, now := range current.Named(pin.Name) {
			if now.Version == pin.Version && slices.ContainsFunc(pin.Hashes, func(hash string) bool { return !slices.Contains(now.Hashes, hash) }) {
				broken = append(broken, Breakage{Package: pin.Name + "==" + pin.Version})
			}
		}
	}
	return broken
}
