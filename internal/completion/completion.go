// Package completion completes mcpctl's command line in a shell. The scripts only pass the
// words on, so the grammar is never repeated in them.
package completion

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"mcpctl/spec"
)

//go:embed mcpctl.*
var scripts embed.FS

// Script returns the script for bash, zsh or fish.
func Script(shell string) string {
	text, _ := scripts.ReadFile("mcpctl." + shell) // The grammar allows no other shell.
	return string(text)
}

// Kind is a set of names that only the spec and the clients know.
type Kind int

// The kinds. Declared is the spec's servers and plugins; Configured, its servers and the clients'.
const (
	Clients Kind = iota
	Roles
	Declared
	Configured
)

// Names lists the names of a kind. given holds the values of the flags so far.
type Names func(kind Kind, given map[string]string) []string

// Complete returns what the last of words may become. Where it has nothing, the shell offers files.
func Complete(root *kong.Node, words []string, names Names) []string {
	node, current := root, words[len(words)-1]
	given, positionals := map[string]string{}, 0
	var pending *kong.Flag
	for _, word := range words[:len(words)-1] {
		name, value, assigns := strings.Cut(word, "=")
		switch flag := findFlag(node, name); {
		case word == "--":
			return nil
		case word == "=": // bash makes a word of it.
		case pending != nil:
			given[pending.Name], pending = word, nil
		case flag != nil && assigns:
			given[flag.Name] = value
		case flag != nil && !flag.IsBool():
			pending = flag
		case strings.HasPrefix(word, "-"):
		case node != root:
			positionals++
		default:
			if i := slices.IndexFunc(root.Children, func(command *kong.Node) bool { return command.Name == word }); i >= 0 {
				node = root.Children[i]
			}
		}
	}
	prefix := ""
	if name, value, assigns := strings.Cut(current, "="); assigns && name == "" {
		current = value
	} else if assigns && pending == nil {
		pending, prefix, current = findFlag(node, name), name+"=", value
	}

	var candidates []string
	switch {
	case pending != nil:
		candidates = values(node, pending.Value, names, given)
	case strings.HasPrefix(current, "-"):
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			candidates = append(candidates, "--"+flag.Name)
		}
	case node == root:
		for _, command := range root.Children {
			candidates = append(candidates, command.Name)
		}
	case positionals < len(node.Positional):
		candidates = values(node, node.Positional[positionals], names, given)
	case positionals > 0 && len(node.Positional) > 0 && node.Positional[len(node.Positional)-1].IsSlice():
		candidates = values(node, node.Positional[len(node.Positional)-1], names, given)
	}
	var matching []string
	for _, candidate := range candidates {
		// A client's file may hold any name, and a shell would paste it into the line as it is.
		if strings.HasPrefix(candidate, current) && spec.IsServerName(strings.TrimLeft(candidate, "-")) {
			matching = append(matching, prefix+candidate)
		}
	}
	slices.Sort(matching)
	return slices.Compact(matching)
}

func findFlag(node *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(node.AllFlags(false)...) {
		if word == "--"+flag.Name || flag.Short != 0 && word == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

func values(command *kong.Node, value *kong.Value, names Names, given map[string]string) []string {
	isServer := value.Name == "server" || value.Flag == nil && command.Name != "add" && strings.HasPrefix(value.Name, "name")
	switch {
	case value.Enum != "":
		return value.EnumSlice()
	case value.Name == "client" || value.Name == "format":
		return names(Clients, given)
	case value.Name == "role":
		return names(Roles, given)
	case isServer && slices.Contains([]string{"show", "doctor", "import"}, command.Name):
		return names(Configured, given)
	case isServer:
		return names(Declared, given)
	default:
		return nil
	}
}
