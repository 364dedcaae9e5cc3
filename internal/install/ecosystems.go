package install

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/program"
	"mcpctl/internal/upstream"
	"mcpctl/spec"
)

func wrongTree(pkg spec.Package, err error) error {
	if err == nil {
		err = errors.New("it holds another version")
	}
	return lockfile.Invalid.Errorf("its tree cannot be used: %w", err).WithHint("run mcpctl lock --upgrade for the server that uses %s", pkg.Name)
}

// installNPM relies on npm ci, which installs exactly the tree and checks every hash.
func (c Cache) installNPM(ctx context.Context, dir string, pkg spec.Package, content []byte) (ready, error) {
	tree, err := lockfile.ParseNPMLock(content)
	if err != nil {
		return ready{}, wrongTree(pkg, err)
	}
	top := tree.Packages["node_modules/"+pkg.Name]
	if top.Version != pkg.Version || top.Name != "" || top.Resolved != "" || top.Bin[pkg.Program] == "" {
		return ready{}, wrongTree(pkg, nil)
	}
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "package.json"), lockfile.NPMManifest(map[string]string{pkg.Name: pkg.Version}), 0o600),
		os.WriteFile(filepath.Join(dir, "package-lock.json"), tree.Encode(), 0o600))
	if err != nil {
		return ready{}, err
	}
	if _, err := c.ForScripts("npm").NPM(ctx, dir, "ci", "--bin-links=true", "--package-lock-only=false"); err != nil {
		return ready{}, err
	}
	modules := filepath.Join(filepath.Base(dir), "node_modules")
	done := ready{Bin: filepath.Join(modules, ".bin"), Program: filepath.Join(modules, ".bin", pkg.Program)}
	if node, err := program.Find(c.Host, []string{"node"}, dir, c.Environ); err == nil {
		done.NodeDir = filepath.Dir(node.Path)
	}
	script := filepath.Join(modules, pkg.Name, top.Bin[pkg.Program])
	source, err := os.ReadFile(filepath.Join(filepath.Dir(dir), script))
	if err != nil {
		return ready{}, upstream.Failed.Errorf("the package lacks its own program %s", pkg.Program)
	}
	firstLine, _, _ := bytes.Cut(source, []byte("\n"))
	isPlainNode := string(bytes.TrimSpace(firstLine)) == "#!/usr/bin/env node"
	lacksInterpreter := !bytes.HasPrefix(source, []byte("#!")) && strings.HasSuffix(filepath.Ext(script), "js")
	// npm's batch file would only start node, and cannot pass every argument.
	if lacksInterpreter || c.Host.OS == "windows" && isPlainNode {
		done.Interpreter, done.Program = "node", script
	} else if c.Host.OS == "windows" {
		done.Program += ".cmd"
	}
	return done, nil
}

func (c Cache) installPython(ctx context.Context, dir string, pkg spec.Package, content []byte) (ready, error) {
	tree, err := lockfile.ParseRequirements(content)
	if err != nil {
		return ready{}, wrongTree(pkg, err)
	}
	if top := tree.Named(pkg.Name); len(top) != 1 || top[0].Version != pkg.Version || tree.Python == "" {
		return ready{}, wrongTree(pkg, nil)
	}
	if err := os.WriteFile(filepath.Join(dir, "requirements.txt"), tree.Encode(), 0o600); err != nil {
		return ready{}, err
	}
	bin, extension := filepath.Join("env", "bin"), ""
	if c.Host.OS == "windows" {
		bin, extension = filepath.Join("env", "Scripts"), ".exe"
	}
	python := filepath.Join(bin, "python"+extension)
	if _, _, err := c.UV(ctx, dir, "venv", "env", "--no-project", "--python=>="+tree.Python); err != nil {
		return ready{}, err
	}
	if _, _, err := c.UV(ctx, dir, "pip", "install", "--python="+filepath.Join(dir, python), "--requirements=requirements.txt",
		"--require-hashes", "--no-deps", "--compile-bytecode"); err != nil {
		return ready{}, err
	}
	name, err := pythonProgram(dir, filepath.Base(bin), extension, pkg.Program)
	if err != nil {
		return ready{}, err
	}
	attempt := filepath.Base(dir)
	return ready{Bin: filepath.Join(attempt, bin), Program: filepath.Join(attempt, bin, name+extension), Needs: filepath.Join(attempt, python)}, nil
}

// pythonProgram picks the package's program that is named after it, as uvx does, or else its only
// one. An index does not list programs, so this cannot be settled in the lock.
func pythonProgram(dir, bin, extension, name string) (string, error) {
	var programs []string
	for _, pattern := range []string{"env/lib/*/site-packages/*.dist-info/RECORD", "env/Lib/site-packages/*.dist-info/RECORD"} {
		records, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, record := range records {
			if owner, _, _ := strings.Cut(filepath.Base(filepath.Dir(record)), "-"); lockfile.NormalizePyPI(owner) != name {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, record))
			if err != nil {
				return "", err
			}
			for line := range strings.Lines(string(content)) {
				path, _, _ := strings.Cut(strings.ReplaceAll(line, `\`, "/"), ",")
				if _, file, ok := strings.Cut(path, "../"+bin+"/"); ok && !strings.Contains(file, "/") {
					programs = append(programs, strings.TrimSuffix(file, extension))
				}
			}
		}
	}
	if i := slices.IndexFunc(programs, func(p string) bool { return lockfile.NormalizePyPI(p) == name }); i >= 0 {
		return programs[i], nil
	}
	switch len(programs) {
	case 0:
		return "", upstream.Failed.Errorf("it has no program to start").WithHint("check the package's name")
	case 1:
		return programs[0], nil
	default:
		return "", upstream.Failed.Errorf("it has several programs, and none is named after it: %s", display.Line(strings.Join(programs, ", "))).
			WithHint(`use command = "uvx" with args = ["--from", PACKAGE, PROGRAM]`)
	}
}
