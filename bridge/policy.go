package bridge

import (
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"mcpctl/bridge/internal/rawjson"
)

// ToolDigest identifies a tool's definition, whatever its key order, spacing and escapes.
func ToolDigest(tool []byte) string {
	sum := rawjson.Sum(tool)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Refusal says why the policy hides a tool, or returns nil if it does not.
func (p ToolPolicy) Refusal(tool Item) error {
	if !p.restricts() {
		return nil
	}
	if err := p.refuseNamed(rawjson.ParseObject(tool.JSON)); err != nil {
		return err
	}
	if p.Pin && p.Pinned[tool.Name] != ToolDigest(tool.JSON) {
		return ToolRefused.Errorf("the definition of tool %q has changed since it was pinned", tool.Name).WithHint(relockHint)
	}
	return nil
}

const relockHint = "review it with mcpctl lock --check; to accept it, run mcpctl lock and mcpctl apply"

func (p ToolPolicy) restricts() bool { return p.Allow != nil || len(p.Deny) > 0 || p.Pin }

// refuseNamed judges a tool's definition, or the parameters of a call, by the name alone.
func (p ToolPolicy) refuseNamed(fields rawjson.Object) error {
	name := fields.Text("name")
	_, pinned := p.Pinned[name]
	switch {
	case name == "" || fields.Ambiguous("name"):
		return ToolRefused.Errorf("a tool must have exactly one name")
	case matchesAny(p.Deny, name):
		return ToolRefused.Errorf("tool %q is denied by the server's tools block", name)
	case p.Allow != nil && !matchesAny(p.Allow, name):
		return ToolRefused.Errorf("tool %q is not allowed by the server's tools block", name)
	case p.Pin && !pinned:
		return ToolRefused.Errorf("tool %q is new since the tools were pinned", name).WithHint(relockHint)
	}
	return nil
}

func (p ToolPolicy) validate() error {
	for _, glob := range slices.Concat(p.Allow, p.Deny) {
		if _, err := path.Match(glob, ""); err != nil {
			return BadEndpoint.Errorf("tool pattern %q is not a valid glob", glob)
		}
	}
	return nil
}

func matchesAny(globs []string, name string) bool {
	// A star in path.Match stops at a slash, which would let "drop_a/b" past "drop_*".
	flatten := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(flatten(glob), flatten(name)) // validate has seen the error.
		return matched
	})
}
