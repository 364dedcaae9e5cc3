package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/value"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

// read works out what an entry starts, or returns why no block can say that.
func (c *candidate) read(h host.Host) (refusal string) {
	switch {
	case c.Disabled:
		return "disabled"
	case c.Decoded == nil:
		return "has no command or URL in a form that the client reads"
	case c.Bridged:
		return "goes through `mcpctl run`, for a spec that is gone"
	}
	entry := c.Provider.Entry.Modern(c.Raw)
	hasCredentials := false
	for _, field := range entry {
		kind := c.Provider.Entry.KindOf(field.Key)
		hasCredentials = hasCredentials || kind == providers.CredentialKey && isSet(field.Value)
		isNoText := func(v value.Value) bool { return v.Kind == value.KindNull || v.Kind >= value.KindList }
		if kind == providers.LocationKey && (slices.ContainsFunc(field.Value.Items, isNoText) ||
			slices.ContainsFunc(field.Value.Fields, func(f value.Field) bool { return isNoText(f.Value) })) {
			return field.Key + " holds something other than text"
		}
	}
	c.plain = c.Decoded.Copy()
	c.keepSettings(entry)
	if c.findsTransport() {
		c.plain.Transport = transportByPath(c.plain.URL, c.plain.Transport)
	}
	unwrapCmd(&c.plain, h)
	unwrapped := !hasCredentials && unwrapRemote(&c.plain)
	// What was opaque to the client may have been a variable that mcp-remote expands.
	if c.Decoded.Opaque {
		if reason := c.placeholder(); reason != "" || !unwrapped {
			return cmp.Or(reason, "has a reference that only the client can expand")
		}
	}
	if c.mayHoldLiteralDollar() {
		return "has a $ inside a value, where the client may or may not see a variable"
	}
	for _, pair := range c.plain.Env {
		if c.Provider.Environment.Refused.Match(pair.Name) {
			return "the client may not pass its " + pair.Name + " on as written, and mcpctl would; drop it, or use `mcpctl add`"
		}
	}
	relativeCommand := isRelative(c.plain.Command) && strings.ContainsAny(c.plain.Command[0].Literal, "/"+string(filepath.Separator))
	if c.Scope != spec.Project && (relativeCommand || isRelative(c.plain.Cwd)) || relativeCommand && len(c.plain.Cwd) > 0 {
		return "its command or cwd is a relative path, which starts elsewhere in a spec; make it absolute"
	}
	return ""
}

func isRelative(path spec.Text) bool {
	return len(path) > 0 && !path[0].IsReference() && !filepath.IsAbs(path[0].Literal) && !strings.HasPrefix(path[0].Literal, "~")
}

// isSet leaves out the values with which clients spell "nothing".
func isSet(v value.Value) bool {
	return !v.IsEmpty() && (v.Kind >= value.KindList || v.Text != "" && v.Text != "false")
}

// placeholder names the kind of the first reference that only the client can expand, and
// never the text around it.
func (c *candidate) placeholder() (refusal string) {
	for text := range c.plain.Texts() {
		for _, part := range *text {
			if _, known := c.Provider.References.Parse(part.Literal); known {
				continue
			}
			for _, kind := range []string{"${input:…}", "${command:…}", "${config:…}", "${file:…}", "{file:…}", "$(…)", "${workspaceFolder}", "${userHome}"} {
				if start, _, _ := strings.Cut(kind, "…"); strings.Contains(part.Literal, start) {
					return "uses " + kind + ", which only the client can expand"
				}
			}
			if open := c.Provider.References.Open; open != "" {
				return "has a reference in another form than the client's " + open + "NAME}"
			}
			return "has a placeholder that only the client can expand"
		}
	}
	return ""
}

// mayHoldLiteralDollar finds a password such as pa$word in a client that expands $NAME. As a
// reference, a part of it would stand in the spec.
func (c *candidate) mayHoldLiteralDollar() bool {
	if !c.Provider.References.Bare {
		return false
	}
	for text := range c.plain.Texts() {
		for i, part := range *text {
			if part.Env == "" {
				continue
			}
			before := (*text)[:i].String()
			isGlued := before != "" && strings.TrimRight(before, " =:/@") == before
			if (isGlued || part.Env != strings.ToUpper(part.Env)) && strings.Contains(string(c.Raw.Value().AppendJSON(nil)), "$"+part.Env) {
				return true
			}
		}
	}
	return false
}

// filledInTimeout is what a client writes into every entry by itself.
func filledInTimeout(client string) time.Duration {
	switch client {
	case "goose":
		return 300 * time.Second
	case "cline":
		return 60 * time.Second
	default:
		return 0
	}
}

// keepSettings leaves in c.plain those of the timeout, the tool filter and the sign-in that
// the client would get back exactly. The others stay in its entry, as keys of its own.
func (c *candidate) keepSettings(entry value.Map) {
	comesBack := func(setting spec.Definition) bool {
		setting.Transport, setting.Command = spec.Stdio, spec.Literal("x")
		fields, err := c.Provider.Encode(&setting)
		return err == nil && !slices.ContainsFunc(c.Provider.Entry.Claims(fields), func(key string) bool {
			return !fields.Value().At(key).Equal(entry.Value().At(key))
		})
	}
	d := &c.plain
	if d.Timeout != 0 && (d.Timeout == filledInTimeout(c.Provider.ID) || !comesBack(spec.Definition{Timeout: d.Timeout})) {
		d.Timeout = 0
	}
	if d.Tools.Restricts() && !comesBack(spec.Definition{Tools: d.Tools}) {
		d.Tools = spec.Tools{}
	}
	if oauth := oauthOf(c.Provider, entry); oauth != nil && d.Transport != spec.Stdio && comesBack(spec.Definition{OAuth: oauth}) {
		d.OAuth = oauth
	}
}

// oauthOf reads the settings of a client's own sign-in, or returns nil.
func oauthOf(provider *providers.Provider, entry value.Map) *spec.OAuth {
	at := func(path []string) value.Value {
		if path == nil {
			return value.Value{}
		}
		return entry.Value().At(path...)
	}
	keys := &provider.Entry.OAuth
	oauth := &spec.OAuth{ClientID: spec.Literal(at(keys.ClientID).Text)}
	oauth.CallbackPort, _ = strconv.Atoi(at(keys.CallbackPort).Text)
	oauth.Scopes = append(oauth.Scopes, strings.Fields(at(keys.Scopes).Text)...)
	for _, scope := range at(keys.Scopes).Items {
		oauth.Scopes = append(oauth.Scopes, scope.Text)
	}
	if len(oauth.ClientID)+oauth.CallbackPort+len(oauth.Scopes) == 0 {
		return nil
	}
	return oauth
}

// findsTransport reports whether the entry is remote, and would be the same for HTTP and SSE.
func (c *candidate) findsTransport() bool {
	forms := c.Provider.Entry.Forms
	written := func(transport spec.Transport) providers.Form {
		if i := slices.IndexFunc(forms, func(f providers.Form) bool { return f.Transport == transport }); i >= 0 {
			return providers.Form{Type: forms[i].Type, URL: forms[i].URL}
		}
		return providers.Form{}
	}
	return (c.plain.Transport == spec.HTTP || c.plain.Transport == spec.SSE) &&
		(c.Decoded.Transport == spec.Stdio || written(spec.HTTP) == written(spec.SSE))
}

// transportByPath is for a URL whose transport a client finds by trying.
func transportByPath(url spec.Text, otherwise spec.Transport) spec.Transport {
	if path, _, _ := strings.Cut(url.String(), "?"); strings.HasSuffix(strings.TrimSuffix(path, "/"), "/sse") {
		return spec.SSE
	}
	return otherwise
}

// isRead reports whether Decode makes anything of a key.
func isRead(provider *providers.Provider, entry value.Map, key string) bool {
	with, _ := provider.Decode(entry)
	without, ok := provider.Decode(entry.Without(key))
	oauth, fewer := oauthOf(provider, entry), oauthOf(provider, entry.Without(key))
	with.OAuth, without.OAuth = oauth, fewer
	return !ok || !with.Equal(&without.Definition)
}

// preview works out the entry that the next apply will write, and refuses if that loses
// something that the server gets today.
func (c *candidate) preview(encoder *plan.Encoder) (refusal string) {
	shape := &c.Provider.Entry
	wanted, err := encoder.Encode(c.server, c.Provider, c.Scope)
	if err != nil {
		return err.Error()
	}
	claims, before := shape.Claims(wanted.Fields), shape.Modern(c.Raw)
	after := shape.Merge(before, wanted.Fields, nil, true)
	c.warnings, c.rewritten = nil, !shape.Owned(before, claims).Equal(shape.Owned(wanted.Fields, claims))
	if c.name != c.Server {
		after, c.rewritten = wanted.Fields, true
		c.warn("%q is not a valid name, so it becomes %s; rules that name its tools must follow", c.Server, c.name)
	}
	for _, field := range before {
		kind := shape.KindOf(field.Key)
		_, stays := after.Get(field.Key)
		isCarried := kind == providers.CredentialKey && c.server.OAuth != nil || kind == providers.FilterKey && c.server.Tools.Restricts() ||
			kind == providers.LocationKey || field.Key == shape.Timeout && c.server.Timeout != 0
		switch {
		case !isSet(field.Value) || kind == providers.TypeKey || stays && kind != providers.CredentialKey && kind != providers.FilterKey:
		case isCarried && (stays || isRead(c.Provider, before, field.Key)):
		case stays:
			c.warn("%s's %s for %s stays in that client; other clients do not get it", c.Client, field.Key, c.name)
		case kind != providers.OtherKey:
			return "its " + field.Key + " would be lost"
		case field.Key != "enabled":
			c.warn("%s's %s for %s does not follow it to the new name", c.Client, field.Key, c.name)
		}
	}
	for text := range c.server.Texts() {
		for _, part := range *text {
			if wanted.Bridged != "" && part.Env != "" && part.Default == nil && encoder.Host.Getenv(part.Env) == "" {
				c.warn(`%s will not start without %s, which is not set here; if it is optional, write env("%[2]s", "")`, c.name, part.Env)
			}
		}
	}
	return ""
}

func (c *candidate) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// folderServers names the servers that `claude mcp add` keeps for one folder, which is its
// default. They lie outside every scope of a spec.
func (im *importer) folderServers() (skipped []Skipped) {
	claude := providers.Find("claude")
	if len(im.Servers) > 0 || len(im.Options.Clients) > 0 && !slices.Contains(im.Options.Clients, claude.ID) {
		return nil
	}
	path := claude.Files.User(im.Host)[0]
	content, _, _ := clientfile.Content(path) // The inventory has reported a file that cannot be read.
	projects, err := edit.Open(claude.Files.Syntax, content, []string{"projects"})
	if err != nil {
		return nil
	}
	for _, project := range projects.Entries() {
		for _, server := range project.Value.At("mcpServers").Fields {
			reason := "private to the folder " + im.Host.Abbreviate(project.Key) + "; add it with `claude mcp add --scope user` to import it"
			skipped = append(skipped, Skipped{claude.ID, path, server.Key, reason})
		}
	}
	return skipped
}
