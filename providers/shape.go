package providers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mcpctl/internal/mask"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

// Shape names the keys of a client's entry. An empty name means that it has no such key,
// except where a usual name is given.
type Shape struct {
	// Type holds a Form's Type. Usually "type".
	Type  string
	Forms []Form

	// NoPlainHTTP is set if the client takes an http:// address only on localhost.
	NoPlainHTTP bool

	// Command is usually "command", and Args "args". With JoinedCommand, Command is one list of both.
	Command, Args string
	JoinedCommand bool
	// AlwaysArgs is set if the client refuses a command without Args.
	AlwaysArgs bool
	// Env is usually "env", and Headers "headers".
	Env, Headers string
	Cwd          string
	// ByName holds the keys that name a variable, in place of a reference or beside it.
	ByName NamingKeys
	// AlsoOwned lists further keys that say where a server is, which mcpctl clears.
	AlsoOwned []string
	// Modernize rewrites the layouts that the client also reads as the one described here.
	Modernize func(entry value.Map) value.Map
	// Name and Starters are keys that an entry must have, and that are the user's to change
	// afterwards. Name starts as the server's name.
	Name     string
	Starters value.Map
	// BuiltIns is set if the client keeps its own extensions in the same map.
	BuiltIns bool

	// Timeout limits a tool call, counted in TimeoutUnit.
	Timeout     string
	TimeoutUnit time.Duration
	// Allow and Deny lead to lists of exact tool names. A client may have only one of them.
	Allow, Deny []string
	OAuth       OAuthKeys

	// Credentials and Approvals are the client's own keys that must not pass to another server.
	// The usual ones need not be listed.
	Credentials, Approvals []string
	// Reserved lists names that the client does not accept for a server.
	Reserved []string
}

// Form is one way to write a transport. The first Form of a transport is the one that is
// written; the others are only read.
type Form struct {
	Transport spec.Transport
	// Type is the value under Shape.Type, or empty if that key is left out.
	Type string
	// URL is the key of a remote server's address.
	URL string
}

// NamingKeys are keys whose values are the names of environment variables.
type NamingKeys struct {
	// Env is a list of variables to pass on, Bearer holds a bearer token's variable, and
	// Headers maps headers to variables.
	Env, Bearer, Headers string
}

// OAuthKeys lead to the settings of a client's own sign-in.
type OAuthKeys struct {
	ClientID, CallbackPort, Scopes []string
	// JoinScopes is set if the scopes are one string.
	JoinScopes bool
}

// detectedForms is for a client that tells the transport from the keys, and tries SSE by
// itself. People often add a type all the same.
func detectedForms(urlKeys ...string) []Form {
	forms := []Form{{Transport: spec.Stdio}, {Transport: spec.Stdio, Type: "stdio"}}
	for _, key := range urlKeys {
		forms = append(forms, Form{spec.HTTP, "", key}, Form{spec.SSE, "", key},
			Form{spec.HTTP, "http", key}, Form{spec.HTTP, "streamable-http", key}, Form{spec.SSE, "sse", key})
	}
	return forms
}

func (s *Shape) typeKey() string    { return cmp.Or(s.Type, "type") }
func (s *Shape) commandKey() string { return cmp.Or(s.Command, "command") }
func (s *Shape) argsKey() string    { return cmp.Or(s.Args, "args") }
func (s *Shape) envKey() string     { return cmp.Or(s.Env, "env") }
func (s *Shape) headersKey() string { return cmp.Or(s.Headers, "headers") }

// Speaks reports whether an entry can name the transport.
func (s *Shape) Speaks(transport spec.Transport) bool { return s.written(transport) != nil }

func (s *Shape) written(transport spec.Transport) *Form {
	for i := range s.Forms {
		if s.Forms[i].Transport == transport {
			return &s.Forms[i]
		}
	}
	return nil
}

func (s *Shape) modern(entry value.Map) value.Map {
	if s.Modernize == nil {
		return entry
	}
	return s.Modernize(entry)
}

// Complete returns an encoded entry with the keys that the client wants in every new one.
func (s *Shape) Complete(name string, entry value.Map) value.Map {
	if s.Name == "" {
		return entry
	}
	return value.Map{{Key: s.Name, Value: value.String(name)}}.Overlay(s.Starters).Overlay(entry)
}

// isStarter reports whether field is one that Complete adds.
func (s *Shape) isStarter(field value.Field) bool {
	starter, found := s.Starters.Get(field.Key)
	return found && starter.Equal(field.Value) || s.Name != "" && field.Key == s.Name
}

// formOf returns the form in which the client reads entry, or nil if it has none.
func (s *Shape) formOf(entry value.Map) *Form {
	kind, _ := entry.Get(s.typeKey())
	for i, form := range s.Forms {
		if form.Type != kind.Text {
			continue
		}
		if v, _ := entry.Get(cmp.Or(form.URL, s.commandKey())); !v.IsEmpty() {
			return &s.Forms[i]
		}
	}
	return nil
}

// owns reports whether key says where a server is, and so is always mcpctl's.
func (s *Shape) owns(key string) bool {
	switch key {
	case "":
		return false
	case s.typeKey(), s.commandKey(), s.argsKey(), s.envKey(), s.headersKey(), s.Cwd, "url",
		s.ByName.Env, s.ByName.Bearer, s.ByName.Headers:
		return true
	}
	return slices.Contains(s.AlsoOwned, key) || slices.ContainsFunc(s.Forms, func(f Form) bool { return f.URL == key })
}

// Claims returns the keys of a wanted entry that mcpctl owns only because the spec sets them.
func (s *Shape) Claims(wanted value.Map) []string {
	var keys []string
	for _, field := range wanted {
		if !s.owns(field.Key) && !s.isStarter(field) {
			keys = append(keys, field.Key)
		}
	}
	return keys
}

// Owned returns the part of entry that is mcpctl's, given the keys that it claims. Two entries
// mean the same to the client if these parts are equal: old spellings are replaced, and empty
// defaults left out.
func (s *Shape) Owned(entry value.Map, claims []string) value.Map {
	return s.AppendOwned(make(value.Map, 0, len(entry)+1), entry, claims)
}

// AppendOwned is Owned into the empty map owned.
func (s *Shape) AppendOwned(owned, entry value.Map, claims []string) value.Map {
	entry = s.modern(entry)
	form := s.formOf(entry)
	for _, field := range entry {
		if form != nil && field.Key == s.typeKey() && (s.written(form.Transport).Type != "" || !slices.Contains(claims, field.Key)) {
			continue
		}
		switch {
		case slices.Contains(claims, field.Key):
		case !s.owns(field.Key) || field.Value.IsEmpty():
			continue
		case form != nil && form.URL == field.Key:
			field.Key = s.written(form.Transport).URL
		}
		owned = append(owned, field)
	}
	if form != nil && s.written(form.Transport).Type != "" {
		owned = append(owned, value.Field{Key: s.typeKey(), Value: value.String(s.written(form.Transport).Type)})
	}
	return owned
}

// Merge returns wanted with the client's own keys carried over from old. claims are the keys
// that mcpctl claimed in old. Credentials and approvals stay behind unless it is the same server.
func (s *Shape) Merge(old, wanted value.Map, claims []string, sameServer bool) value.Map {
	// A sign-in's settings are errors on a local entry, such as one that runs the bridge.
	old = s.modern(old)
	sameKind := s.isLocal(old) == s.isLocal(wanted)
	merged := slices.Clone(wanted)
	for _, field := range old {
		replacement, replaced := wanted.Get(field.Key)
		switch key := field.Key; {
		case replaced && s.isStarter(value.Field{Key: key, Value: replacement}) && !slices.Contains(claims, key):
			merged.Set(key, field.Value)
		case replaced, s.owns(key), slices.Contains(claims, key):
		case !sameServer && (slices.Contains(usualApprovals, key) || slices.Contains(s.Approvals, key)):
		case !sameServer && mask.IsSecretName(key):
		case (!sameServer || !sameKind) && (slices.Contains(usualCredentials, key) || slices.Contains(s.Credentials, key)):
		default:
			merged = append(merged, field)
		}
	}
	return merged
}

var (
	usualApprovals   = []string{"autoApprove", "alwaysAllow", "trust"}
	usualCredentials = []string{"oauth", "auth", "envFile"}
)

func (s *Shape) isLocal(entry value.Map) bool {
	_, found := entry.Get(s.commandKey())
	return found
}

// IsServer reports whether entry starts or reaches a server. Other things that clients keep
// in the same map, such as built-in extensions, are never removed.
func (s *Shape) IsServer(entry value.Value) bool {
	entry = s.modern(entry.Fields).Value()
	return s.isLocal(entry.Fields) || slices.ContainsFunc(s.Forms, func(f Form) bool {
		return f.URL != "" && !entry.At(f.URL).IsEmpty()
	})
}

// IsBuiltIn reports whether entry is one of the client's own extensions, which no server may displace.
func (s *Shape) IsBuiltIn(entry value.Value) bool {
	return s.BuiltIns && len(entry.Fields) > 0 && !s.IsServer(entry)
}

// IsDisabled reports whether the user has switched the entry off in the client.
func IsDisabled(entry value.Map) bool {
	// Hermes reads YAML 1.1, in which "no" and "off" are false.
	enabled := strings.ToLower(strings.TrimSpace(entry.Value().At("enabled").Text))
	return slices.Contains([]string{"false", "no", "off", "0"}, enabled) || entry.Value().At("disabled").Text == "true"
}
