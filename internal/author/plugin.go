package author

import (
	"reflect"
	"slices"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/spec"
)

// AddPlugin appends the block of a marketplace's plugin. config has its options as KEY=VALUE.
func (e *Editor) AddPlugin(plugin spec.Plugin, config []string) (*Change, error) {
	for _, item := range slices.Sorted(slices.Values(config)) {
		key, text, assigns := strings.Cut(item, "=")
		if key == "" || !assigns || slices.ContainsFunc(plugin.Config, func(p spec.Pair) bool { return p.Name == key }) {
			return nil, fault.Usage.Errorf("--config needs a key and a value, and each key once").WithHint("write --config KEY=VALUE")
		}
		plugin.Config = append(plugin.Config, spec.Pair{Name: key, Value: Template(text)})
	}
	if slices.ContainsFunc(e.Spec.Plugins, func(old spec.Plugin) bool { return reflect.DeepEqual(old, plugin) }) {
		return &Change{Servers: []string{plugin.Name}}, nil
	}
	// An option is told for a secret in the same way as a server's variable.
	concealed, err := e.Conceal(&spec.Server{Name: plugin.Name, Env: plugin.Config})
	if err != nil {
		return nil, err
	}
	block := spec.Block{Type: "plugin", Label: plugin.Name}
	block.Set("marketplace", e.Writer().Text(spec.Literal(plugin.Marketplace)))
	block.SetWord("ref", plugin.Ref)
	if len(plugin.Config) > 0 {
		block.Set("config", e.Writer().Pairs(concealed.Env))
	}
	block.SetWords("clients", plugin.Clients)
	return e.AddBlock(plugin.Clients, append(e.Vault.Blocks(), block)...)
}
