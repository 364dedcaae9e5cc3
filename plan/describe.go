package plan

import (
	"strconv"
	"strings"
	"sync"

	"mcpctl/internal/mask"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

// Describe returns a definition in the spec's own words, the same for every client. It is not masked.
func Describe(d *spec.Definition) value.Map {
	var out value.Map
	set := func(key string, v value.Value) {
		if !v.IsEmpty() && (v.Kind != value.KindString || v.Text != "") {
			out = append(out, value.Field{Key: key, Value: v})
		}
	}
	pairs := func(list []spec.Pair) value.Value {
		var fields value.Map
		for _, pair := range list {
			fields = append(fields, value.Field{Key: pair.Name, Value: describeText(pair.Value)})
		}
		return fields.Value()
	}
	if d.Transport != spec.Stdio {
		set("url", describeText(d.URL))
		set("transport", value.String(string(d.Transport)))
	}
	if d.Package != nil {
		set(string(d.Package.Ecosystem), value.String(packageName(d.Package)))
		set("dependencies", value.String(d.Package.Tree))
	}
	set("command", describeText(d.Command))
	args := make([]value.Value, len(d.Args))
	for i, arg := range d.Args {
		args[i] = describeText(arg)
	}
	set("args", value.List(args...))
	set("env", pairs(d.Env))
	set("cwd", describeText(d.Cwd))
	set("pass_env", value.Strings(d.PassEnv))
	set("env_files", value.Strings(d.EnvFiles))
	set("headers", pairs(d.Headers))
	if o := d.OAuth; o != nil {
		set("oauth.client_id", describeText(o.ClientID))
		set("oauth.client_secret", describeText(o.ClientSecret))
		set("oauth.client_metadata_url", describeText(o.ClientMetadataURL))
		set("oauth.scopes", value.Strings(o.Scopes))
		if o.CallbackPort != 0 {
			set("oauth.callback_port", value.Int(int64(o.CallbackPort)))
		}
	}
	if d.Timeout != 0 {
		set("timeout", value.String(d.Timeout.String()))
	}
	if d.Tools.Allow != nil {
		out.Set("tools.allow", value.Strings(d.Tools.Allow))
	}
	set("tools.deny", value.Strings(d.Tools.Deny))
	if d.Tools.Pin {
		set("tools.pin", value.Bool(true))
	}
	set("reads", secretSources(d))
	return out
}

func describeText(text spec.Text) value.Value {
	var out strings.Builder
	for _, part := range text {
		if part.Default != nil {
			out.WriteString("${" + part.Env + ":-" + strings.ReplaceAll(*part.Default, "}", ")") + "}")
		} else {
			out.WriteString(spec.Text{part}.String())
		}
	}
	return value.String(out.String())
}

// secretSources says where each secret of d comes from. A secret's command runs on the user's
// machine, so a reviewer must see it.
func secretSources(d *spec.Definition) value.Value {
	var sources []value.Value
	seen := map[string]bool{}
	for text := range d.Texts() {
		for _, part := range *text {
			if s := part.Secret; s != nil && !seen[s.Name] {
				seen[s.Name] = true
				sources = append(sources, value.String("${secret."+s.Name+"} from "+s.Source()+", "+s.File+s.Keyring+strings.Join(s.Command, " ")))
			}
		}
	}
	return value.List(sources...)
}

func packageName(p *spec.Package) string {
	if p.Version == "" {
		return p.Request
	}
	return p.Name + "@" + p.Version
}

// Summary is a definition's URL, package or command line, masked.
func Summary(d *spec.Definition) string {
	switch {
	case d.Package != nil:
		return string(d.Package.Ecosystem) + " " + mask.Text(packageName(d.Package))
	case d.Transport != spec.Stdio:
		return mask.Text(d.URL.String())
	}
	argv := make([]value.Value, 1, 1+len(d.Args))
	argv[0] = describeText(d.Command)
	for _, arg := range d.Args {
		argv = append(argv, describeText(arg))
	}
	var line strings.Builder
	for i, word := range mask.Entry(value.List(argv...)).Items {
		if i > 0 {
			line.WriteByte(' ')
		}
		if word.Text == "" || strings.Contains(word.Text, " ") {
			word.Text = strconv.Quote(word.Text)
		}
		line.WriteString(word.Text)
	}
	return line.String()
}

// summaries works each Summary out once, since most clients share a definition.
type summaries struct{ known sync.Map }

func (s *summaries) of(d *spec.Definition) string {
	if summary, found := s.known.Load(d); found {
		return summary.(string)
	}
	summary := Summary(d)
	s.known.Store(d, summary)
	return summary
}

// FieldChange is one difference within an entry. Before or After is null where the field is missing.
type FieldChange struct {
	Path   string      `json:"path"`
	Before value.Value `json:"before"`
	After  value.Value `json:"after"`
}

// Diff lists the fields in which two entries differ. It compares the real values, and reports masked ones.
func Diff(before, after value.Value) []FieldChange {
	return diff(nil, "", shown{before, mask.Entry(before)}, shown{after, mask.Entry(after)})
}

// shown is a value with its masked twin, which has the same shape.
type shown struct {
	real, masked value.Value
}

func (s shown) at(key string) shown { return shown{s.real.At(key), s.masked.At(key)} }

func (s shown) item(i int) shown { return shown{s.real.Items[i], s.masked.Items[i]} }

func diff(changes []FieldChange, path string, before, after shown) []FieldChange {
	a, b := before.real, after.real
	switch {
	case a.Equal(b):
	case a.Kind == value.KindMap && b.Kind == value.KindMap:
		for _, field := range a.Fields.Overlay(b.Fields) {
			changes = diff(changes, strings.TrimPrefix(path+"."+field.Key, "."), before.at(field.Key), after.at(field.Key))
		}
	case a.Kind == value.KindList && b.Kind == value.KindList && len(a.Items) == len(b.Items):
		for i := range a.Items {
			changes = diff(changes, path+"["+strconv.Itoa(i)+"]", before.item(i), after.item(i))
		}
	default:
		changes = append(changes, FieldChange{path, before.masked, after.masked})
	}
	return changes
}
