// Package manual gives tests the specs and commands that the docs show.
package manual

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"mcpctl/internal/testenv"
)

// Pages returns the README and the pages under docs, by their paths in the repository.
func Pages(t testing.TB) map[string]string {
	t.Helper()
	repository, pages := os.DirFS(testenv.Root()), map[string]string{}
	names, _ := fs.Glob(repository, "docs/*.md") // The pattern is valid.
	for _, name := range append(names, "README.md") {
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

// Blocks returns a page's fenced blocks in one language.
func Blocks(page, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// Commands returns the arguments of each mcpctl in a page's sh blocks, up to a comment, a pipe or
// a redirection.
func Commands(page string) [][]string {
	var commands [][]string
	script := strings.ReplaceAll(strings.Join(Blocks(page, "sh"), ""), "\\\n", "")
	word := regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	for _, line := range regexp.MustCompile(`(?m)(?:^|\| |&& )(?:sudo |\w+=\S+ )*mcpctl (.*)$`).FindAllStringSubmatch(script, -1) {
		var args []string
		for _, arg := range word.FindAllString(line[1], -1) {
			if strings.ContainsAny(arg[:1], "#|<>&") {
				break
			}
			args = append(args, regexp.MustCompile(`'([^']*)'|"([^"]*)"`).ReplaceAllString(arg, "$1$2"))
		}
		commands = append(commands, args)
	}
	return commands
}
