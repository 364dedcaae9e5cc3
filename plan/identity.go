package plan

import (
	"path"
	"slices"
	"strings"

	"mcpctl/spec"
)

// sameServer reports whether two definitions are the same server, set up differently. Only then
// may a client's approvals and credentials pass from one to the other.
func sameServer(a, b *spec.Definition) bool {
	return a != nil && b != nil && identity(a) == identity(b)
}

// identity is a remote server's URL without its query, a package's name, or a local server's
// program; for one like npx or docker, with what that is asked to run, in any version.
func identity(d *spec.Definition) string {
	if d.Transport != spec.Stdio {
		address, _, _ := strings.Cut(d.URL.String(), "?")
		return strings.TrimSuffix(address, "/")
	}
	if d.Package != nil {
		return d.Package.Name
	}
	argv := []string{d.Command.String()}
	for _, arg := range d.Args {
		argv = append(argv, arg.String())
	}
	for i := 0; i < len(argv); i++ {
		word := argv[i]
		switch name := strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".exe"), ".cmd"), "0123456789."); {
		case slices.Contains(flagsWithValues, word):
			i++
		case slices.Contains(runners, name), i > 0 && (strings.HasPrefix(word, "-") || word == "/c" || word == "/d"):
		case i == 0:
			// An unknown program may be a runner too, so its first word counts if that looks like a script or a URL.
			if len(argv) > 1 && (strings.Contains(argv[1], "://") || slices.Contains(scriptEndings, path.Ext(argv[1]))) {
				return word + " " + argv[1]
			}
			return word
		case strings.HasPrefix(word, "mcp-remote") || word == "supergateway":
		default:
			return withoutVersion(word)
		}
	}
	return strings.Join(argv, " ")
}

var (
	runners = []string{
		"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "node", "tsx", "uv", "uvx", "pipx", "python", "py", "docker", "podman",
		"go", "cargo", "java", "dotnet", "dnx", "ruby", "php", "perl", "sh", "bash", "zsh", "cmd", "pwsh", "powershell", "env", "wsl", "mcpctl",
		"run", "exec", "dlx", "x", "tool",
	}
	flagsWithValues = []string{"-e", "--env", "--env-file", "-v", "--volume", "--mount", "--name", "--network", "--user", "--with", "--python", "--platform", "--pull"}
	scriptEndings   = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh", ".jar"}
)

func withoutVersion(name string) string {
	if strings.Contains(name, "://") || strings.Contains(name, " ") {
		return name
	}
	name, _, _ = strings.Cut(name, "==")
	if at := strings.LastIndex(name, "@"); at > 0 {
		name = name[:at]
	}
	if colon := strings.LastIndex(name, ":"); colon > 3 && colon > strings.LastIndexAny(name, `/\`) {
		name = name[:colon]
	}
	return name
}
