package recall

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"mcpctl/internal/fault"
)

// Scope is a right that a key can have. Neither implies the other.
type Scope string

// The scopes.
const (
	Read  Scope = "memories:read"
	Write Scope = "memories:write"
)

// Grant is what a key allows, and until when. A zero time means for ever.
type Grant struct {
	Bounds
	Name    string    `json:"name,omitempty"`
	Scopes  []Scope   `json:"scopes"`
	Expires time.Time `json:"expiresAt,omitzero"`
}

// Key is what is stored of a key: never the secret.
type Key struct {
	ID string `json:"id"`
	Grant
	Hash string `json:"hash,omitempty"`
	// Issuer is the id of the key that asked for this one, if any did.
	Issuer  string    `json:"issuedBy,omitempty"`
	Created time.Time `json:"createdAt"`
	Revoked time.Time `json:"revokedAt,omitzero"`
}

// Status is "active", "expired" or "revoked".
func (k Key) Status() string {
	switch {
	case !k.Revoked.IsZero():
		return "revoked"
	case !k.Expires.IsZero() && !time.Now().Before(k.Expires):
		return "expired"
	}
	return "active"
}

// Check says what keeps k from being stored.
func (k Key) Check() error {
	err := cmp.Or(checkName("id", k.ID), checkName("hash", k.Hash), checkName("team", k.Team))
	for _, optional := range [][2]string{{"projectId", k.Project}, {"name", k.Name}, {"issuedBy", k.Issuer}} {
		if err == nil && optional[1] != "" {
			err = checkName(optional[0], optional[1])
		}
	}
	if err == nil && (len(k.Scopes) == 0 || slices.ContainsFunc(k.Scopes, func(s Scope) bool { return s != Read && s != Write })) {
		return Invalid.Errorf("a scope is either %s or %s", Read, Write)
	}
	return err
}

// hashSecret needs no salt or stretching: a secret is 192 random bits.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Caller is who asks, and by which way. One that comes from neither Authenticate nor Operator
// may do nothing.
type Caller struct {
	// Via is "mcp", "rest" or "cli".
	Via     string
	Address string
	key     Key
}

// Operator is someone who can open the database, and so may do anything in a team.
func Operator(team string) Caller {
	return Caller{Via: "cli", key: Key{Grant: Grant{Bounds: Bounds{Team: team}, Scopes: []Scope{Read, Write}}}}
}

// KeyID is the id of the caller's key, if it is known.
func (c Caller) KeyID() string { return c.key.ID }

// Need fails unless the caller has the scope.
func (c Caller) Need(scope Scope) error {
	if c.key.Status() != "active" || !slices.Contains(c.key.Scopes, scope) {
		return Forbidden.Errorf("this key lacks the scope %s", scope)
	}
	return nil
}

// narrow returns the caller's bounds, narrowed to a project if one is named.
func (c Caller) narrow(project string) (Bounds, error) {
	own := c.key.Bounds
	if project == "" {
		return own, nil
	}
	if own.Project != "" && own.Project != project {
		return Bounds{}, Forbidden.Errorf("this key is bound to the project %q", own.Project).WithHint("leave projectId out")
	}
	return Bounds{Team: own.Team, Project: project}, checkName("projectId", project)
}

// Authenticate returns c as the holder of a key. It asks the store every time, so that a
// revocation holds at once on every replica. If the key is known but dead, the Caller names
// it for the audit log and can do nothing.
func (s *Service) Authenticate(ctx context.Context, c Caller, secret string) (Caller, error) {
	if secret == "" {
		return c, Unauthorized.Errorf("no key was sent").WithHint("send it as Authorization: Bearer KEY")
	}
	key, err := s.store.KeyByHash(ctx, hashSecret(secret))
	if err != nil {
		if fault.From(err).Code == NotFound {
			err = Unauthorized.Errorf("the key is unknown")
		}
		return c, err
	}
	c.key = key
	if status := key.Status(); status != "active" {
		return c, Unauthorized.Errorf("the key is %s", status).WithHint("ask for a new one")
	}
	return c, nil
}

// IssueKey makes a key that has no more than the caller: the same team, and no further
// project, scope or lifetime. It returns the secret, which is kept nowhere.
func (s *Service) IssueKey(ctx context.Context, c Caller, want Grant) (key Key, secret string, err error) {
	record := c.Record(ActionCreateKey, want.Project)
	defer func() { s.auditRefusal(ctx, record, err) }()
	if len(want.Scopes) == 0 {
		want.Scopes = []Scope{Read}
	}
	want.Scopes = slices.Compact(slices.Sorted(slices.Values(want.Scopes)))
	if want.Bounds, err = c.narrow(want.Project); err != nil {
		return Key{}, "", err
	}
	if limit := c.key.Expires; !limit.IsZero() && (want.Expires.IsZero() || want.Expires.After(limit)) {
		want.Expires = limit
	}
	want.Expires = want.Expires.UTC().Truncate(time.Microsecond)
	secret = "mcr_" + randomHex(24)
	key = Key{ID: "key_" + randomHex(8), Grant: want, Hash: hashSecret(secret), Issuer: c.key.ID, Created: now()}
	err = cmp.Or(c.Need(Write), key.Check())
	for _, scope := range want.Scopes {
		err = cmp.Or(err, c.Need(scope))
	}
	if err == nil {
		err = s.store.AddKey(ctx, key, record.about(key.Project, []string{key.ID}))
	}
	if err != nil {
		return Key{}, "", err
	}
	key.Hash = ""
	return key, secret, nil
}
