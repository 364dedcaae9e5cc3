//go:build e2e && linux

package author

import (
	"path/filepath"
	"testing"

	"mcpctl/e2e/realclient"
	keys "mcpctl/internal/terminal/terminaltest"
	"mcpctl/internal/testenv"
)

// TestCompletion presses Tab in real shells, and runs the line that comes of it.
func TestCompletion(t *testing.T) {
	binary, folder := testenv.Build(t, "cmd/mcpctl"), testenv.Conda(t, "zsh=5.9", "fish=4.6.0")
	for name, shell := range map[string]struct {
		argv        []string
		file, setup string
	}{
		"bash": {[]string{"bash", "--noprofile"}, ".bashrc", `eval "$(mcpctl completion bash)"; PS1='ready> '`},
		"zsh":  {[]string{filepath.Join(folder, "zsh"), "-d"}, ".zshrc", `autoload -U compinit; compinit -u; source <(mcpctl completion zsh); PS1='ready> '`},
		"fish": {[]string{filepath.Join(folder, "fish")}, ".config/fish/config.fish", `mcpctl completion fish | source; function fish_prompt; echo 'ready> '; end`},
	} {
		t.Run(name, func(t *testing.T) {
			// Without no-query-term, fish waits for answers that only a terminal emulator gives.
			home := realclient.NewHome(t, binary, "TERM=xterm", "fish_features=no-query-term", "PATH="+filepath.Dir(binary)+":/usr/bin:/bin")
			home.Write(shell.file, shell.setup+"\n")
			home.Write(".local/share/fish/generated_completions/.keep", "") // Or fish makes them in the background.
			home.Write(".cache/fish/generated_completions/.keep", "")
			home.Write("work/specs/team.hcl", "clients = [\"cursor\", \"codex\"]\nserver \"playwright\" { command = \"x\" }\n")
			terminal := keys.Start(t, home.Command(shell.argv[0], shell.argv[1:]...))
			terminal.Answer("ready>", "mcpctl remo\t-f spec\ttea\tplay\t--client=curs\t"+keys.Enter)
			terminal.Expect("no longer gives playwright to cursor")
		})
	}
}
