package plugins

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"mcpctl/internal/value"
	"mcpctl/spec"
)

func FuzzVariables(f *testing.F) {
	f.Add("a${B}c${D:-e}", "${F}")
	f.Add("${A:-${1}}}${", "}")
	f.Add("${A:-${B}}${user_config.other:-${C}}", "${user_config.key}")
	f.Fuzz(func(t *testing.T, written, option string) {
		s := &substituter{Plugin: &Plugin{Block: spec.Plugin{Config: []spec.Pair{{Name: "key", Value: spec.Literal(option)}}}}}
		text := s.text(written)
		filled := len(s.asked) > 0 || strings.Contains(written, "PLUGIN_") || strings.Contains(written, "CLAUDE_PROJECT_DIR")
		var again strings.Builder
		for _, part := range text {
			if part.Default != nil {
				again.WriteString("${" + part.Env + ":-" + *part.Default + "}")
			} else {
				again.WriteString(spec.Text{part}.String())
			}
			if part.IsReference() && !spec.IsVariableName(part.Env) {
				t.Errorf("%q refers to %q", written, part.Env)
			}
		}
		if !filled && s.err == nil && again.String() != written {
			t.Errorf("%q was read as %q", written, &again)
		}
		if diff := cmp.Diff(spec.Literal(option).Append(text...), s.text("${user_config.key}"+written), cmp.Comparer(sameText)); diff != "" {
			t.Errorf("an option's value did not stay what it is (-want +got):\n%s", diff)
		}
	})
}

func sameText(a, b spec.Text) bool { return len(a)+len(b) == 0 || cmp.Equal(a, b) }

// However a plugin wrote its front matter, the copy's is YAML with the same strings.
func FuzzFrontMatter(f *testing.F) {
	f.Add("---\nname: a\ndescription: Use when: b\ntools:\n  - Read\n---\nbody\n")
	f.Add("--- \r\nhint: [a] [b]\r\ntext: |\r\n  one\r\n  two\r\nn: 0x1f\r\n---\r\n---\r\n")
	f.Add("# No front matter\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?") // YAML cannot hold anything else.
		d := parseDocument(text, strings.NewReplacer())
		rendered := render(d.fields, d.body)
		head, body, _ := strings.Cut(strings.TrimPrefix(rendered, "---"), "\n---\n")
		if body != d.body || !strings.HasSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), body) {
			t.Fatalf("the body of %q became %q", text, body)
		}
		var read map[string]yaml.Node
		if err := yaml.Unmarshal([]byte(head), &read); err != nil || len(read) != len(d.fields) {
			t.Fatalf("%q has %d of %d keys: %v", head, len(read), len(d.fields), err)
		}
		for _, field := range d.fields {
			if got := read[field.Key].Value; field.Value.Kind == value.KindString && got != field.Value.Text {
				t.Errorf("%s is %q, want %q", field.Key, got, field.Value.Text)
			}
		}
		if again := parseDocument(rendered, strings.NewReplacer()); render(again.fields, again.body) != rendered {
			t.Errorf("%q became %q when read again", rendered, render(again.fields, again.body))
		}
	})
}
