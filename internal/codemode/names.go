package codemode

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"mcpctl/bridge"
	"mcpctl/internal/codemode/typescript"
)

func toolNames(tools []bridge.Item) (files, functions []string) {
	names := make([]string, len(tools))
	for i, item := range tools {
		names[i] = item.Name
	}
	return fileNames(names), functionNames(names)
}

// fileNames returns a name for the file or folder of each of names, distinct on every file system.
func fileNames(names []string) []string { return distinct(names, fileName, strings.ToLower, ".") }

// functionNames returns a distinct identifier for each of names.
func functionNames(names []string) []string {
	return distinct(names, func(name string) string {
		return cmp.Or(typescript.Camel(name), "tool"+strings.ToUpper(digest(name)[:shortDigest]))
	}, func(identifier string) string { return identifier }, "_")
}

const shortDigest = 6

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:])
}

// distinct spells each name. Those that come out the same all get a digest of their own name, so
// a spelling never passes from one tool to another. No spelling holds the separator before a digest.
func distinct(names []string, spell, fold func(string) string, separator string) []string {
	spelt := make([]string, len(names))
	for i, name := range names {
		spelt[i] = spell(name)
	}
	for _, length := range []int{shortDigest, sha256.Size} {
		counts := make(map[string]int, len(names))
		for _, spelling := range spelt {
			counts[fold(spelling)]++
		}
		for i, name := range names {
			if counts[fold(spelt[i])] > 1 {
				spelt[i] = spell(name) + separator + digest(name)[:length]
			}
		}
	}
	return spelt
}

// fileName keeps letters, digits, "_" and "-". A dot would allow "..", "x.d.ts" and "x.test.ts".
func fileName(name string) string {
	const longest = 80
	words := strings.FieldsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
	file := strings.Join(words, "-")
	switch device := strings.TrimRight(strings.ToLower(file), "0123456789"); {
	case file == "":
		return "tool-" + digest(name)[:shortDigest]
	case len(file) == 3 && strings.Contains("con prn aux nul", strings.ToLower(file)), len(file) == 4 && (device == "com" || device == "lpt"):
		return file + "_" // Windows keeps these names for devices, with any extension.
	case strings.EqualFold(file, "node_modules"):
		return file + "_" // Node strips no types below such a folder.
	default:
		return file[:min(len(file), longest)]
	}
}
