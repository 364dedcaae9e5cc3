package plugins

import (
	"slices"
	"strings"

	"mcpctl/internal/edit"
	"mcpctl/internal/value"
)

// document is a Markdown file with front matter.
type document struct {
	fields value.Map
	body   string
}

// parseDocument reads each key on its own, and takes one that is not YAML for plain text. Claude
// Code is as lenient, so plugins hold such keys, and other clients refuse them.
func parseDocument(text string, replacer *strings.Replacer) document {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := slices.Collect(strings.Lines(text))
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }
	if len(lines) == 0 || !isFence(lines[0]) || !slices.ContainsFunc(lines[1:], isFence) {
		return document{body: replacer.Replace(text)}
	}
	end := 1 + slices.IndexFunc(lines[1:], isFence)
	d := document{body: replacer.Replace(strings.Join(lines[end+1:], ""))}
	for head := lines[1:end]; len(head) > 0; {
		length := 1
		for length < len(head) && keyOf(head[length]) == "" {
			length++
		}
		if key, chunk := keyOf(head[0]), strings.Join(head[:length], ""); key != "" {
			decoded, err := edit.Decode(edit.YAML, []byte(chunk))
			field := decoded.At(key)
			if err != nil || decoded.Kind != value.KindMap {
				field = value.String(strings.TrimSpace(chunk[len(key)+1:]))
			}
			d.fields.Set(key, replaceIn(field, replacer))
		}
		head = head[length:]
	}
	return d
}

// keyOf returns the top-level key that a line starts, or "".
func keyOf(line string) string {
	if key, _, found := strings.Cut(line, ":"); found && SafeName(key) == key {
		return key
	}
	return ""
}

func replaceIn(v value.Value, replacer *strings.Replacer) value.Value {
	if v.Kind == value.KindString {
		v.Text = replacer.Replace(v.Text)
	}
	for i := range v.Items {
		v.Items[i] = replaceIn(v.Items[i], replacer)
	}
	for i := range v.Fields {
		v.Fields[i].Value = replaceIn(v.Fields[i].Value, replacer)
	}
	return v
}

// render writes each value as JSON, which every YAML parser reads alike.
func render(fields value.Map, body string) string {
	out := []byte("---\n")
	for _, field := range fields {
		out = append(field.Value.AppendJSON(append(out, field.Key+": "...)), '\n')
	}
	return string(out) + "---\n" + body
}

// description falls back on the first line, as Claude Code does. Others skip a skill without one.
func (d document) description(i item) value.Value {
	if given := d.fields.Value().At("description"); given.Kind == value.KindString && strings.TrimSpace(given.Text) != "" {
		return given
	}
	for line := range strings.Lines(d.body) {
		if line = strings.Trim(line, "# \t\n"); line != "" {
			return value.String(line)
		}
	}
	return value.String(i.Name)
}

// forClaude gives the item its prefixed name, which is what clients tell skills and agents apart by.
func (d document) forClaude(i item) string {
	head := value.Map{{Key: "name", Value: value.String(i.Name)}, {Key: "description", Value: d.description(i)}}
	if i.Kind == command {
		head = head[1:]
	}
	return render(append(head, d.fields.Without("name", "description")...), d.body)
}

// forOpencode keeps only the keys that mean the same there: opencode refuses its whole config
// over a list of tools or a colour that it does not know.
func (d document) forOpencode(i item) string {
	fields := value.Map{{Key: "description", Value: d.description(i)}}
	if i.Kind == agent {
		fields.Set("mode", value.String("subagent"))
		if denied := d.deniedInOpencode(); len(denied) > 0 {
			fields.Set("permission", denied.Value())
		}
	}
	return render(fields, d.body)
}

// deniedInOpencode turns an agent's limits into denials, so that it never grants what the user
// would be asked about.
func (d document) deniedInOpencode() (denied value.Map) {
	allowed, limited := d.tools("tools")
	disallowed, _ := d.tools("disallowedTools")
	for _, names := range [][]string{
		{"bash", "Bash"}, {"edit", "Edit", "Write", "MultiEdit"}, {"read", "Read"}, {"glob", "Glob"}, {"grep", "Grep"},
		{"webfetch", "WebFetch"}, {"websearch", "WebSearch"}, {"task", "Task", "Agent"}, {"skill", "Skill"}, {"todowrite", "TodoWrite"},
	} {
		isOne := func(tool string) bool { return slices.Contains(names[1:], tool) }
		if limited && !slices.Contains(allowed, "*") && !slices.ContainsFunc(allowed, isOne) || slices.ContainsFunc(disallowed, isOne) {
			denied.Set(names[0], value.String("deny"))
		}
	}
	return denied
}

// tools reads a list, or names with commas between them. Bash(git:*) counts as Bash.
func (d document) tools(key string) (names []string, given bool) {
	field := d.fields.Value().At(key)
	for _, v := range append([]value.Value{field}, field.Items...) {
		for _, word := range strings.FieldsFunc(v.Text, func(r rune) bool { return r == ',' || r == ' ' }) {
			name, _, _ := strings.Cut(word, "(")
			names = append(names, name)
		}
	}
	return names, field.Kind != value.KindNull
}
