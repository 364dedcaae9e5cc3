// Package vault keeps plaintext secrets out of a spec. It finds them in a definition, and
// moves them to the keyring or to private files. It never replaces a stored value.
package vault

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/keyring"
	"mcpctl/internal/parallel"
	"mcpctl/internal/safefile"
	"mcpctl/internal/secrets"
	"mcpctl/spec"
)

// NotStored is the code of a secret that could not be saved.
const NotStored fault.Code = "secret_not_stored"

const (
	// keyringLimit is a size that the keyrings of Windows and macOS both take.
	keyringLimit = 2000
	nameLimit    = 64
)

// Vault collects the secrets for one edit of a spec.
type Vault struct {
	Host host.Host
	// Dir is the spec's folder.
	Dir string
	// Keyring is nil if there is none.
	Keyring keyring.Store
	// Declared holds the spec's secret blocks, by name.
	Declared map[string]*spec.Secret
	// ReadsExamples makes a variable, and no secret, of a value such as YOUR_API_KEY.
	ReadsExamples bool

	added   []item
	byValue map[[2]string]*spec.Secret
	names   map[string]bool
}

type item struct {
	*spec.Secret
	value string
	// isStored is set if its place already holds the value.
	isStored bool
}

// Added returns the secrets that need a block.
func (v *Vault) Added() []*spec.Secret {
	added := make([]*spec.Secret, len(v.added))
	for i, item := range v.added {
		added[i] = item.Secret
	}
	return added
}

// Blocks returns the blocks that declare Added.
func (v *Vault) Blocks() (blocks []spec.Block) {
	for _, item := range v.added {
		blocks = append(blocks, item.Block())
	}
	return blocks
}

// KeepFor forgets the new secrets that none of servers uses. It comes after the last Extract.
func (v *Vault) KeepFor(servers []*spec.Server) {
	var used []string
	for _, server := range servers {
		used = append(used, server.Secrets()...)
	}
	v.added = slices.DeleteFunc(v.added, func(i item) bool { return !slices.Contains(used, i.Name) })
}

// secretFor returns the secret that is to hold a value, under the first name that is free or
// already holds it. A server's equal values are one secret.
func (v *Vault) secretFor(server, hint, value string) *spec.Secret {
	if v.byValue == nil {
		v.byValue, v.names = map[[2]string]*spec.Secret{}, map[string]bool{}
	}
	key, base := [2]string{server, value}, secretName(server, hint)
	for n := 1; v.byValue[key] == nil; n++ {
		name := base
		if n > 1 {
			name += "_" + strconv.Itoa(n)
		}
		if declared := v.Declared[name]; declared != nil {
			if stored, _ := v.read(declared); stored == value {
				v.byValue[key] = declared
			}
		} else if !v.names[name] {
			v.byValue[key] = v.claim(name, value)
		}
	}
	return v.byValue[key]
}

func secretName(server, hint string) string {
	words := func(s string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return r > 'z' || !isAlphanumeric(r) }), "_")
	}
	name := words(hint)
	if name == "authorization" || name == "" {
		name = "token"
	}
	if prefix := words(server) + "_"; !strings.HasPrefix(name, prefix) {
		name = prefix + name
	}
	return name[:min(len(name), nameLimit)]
}

// claim returns a new secret, or nil if its place holds another value.
func (v *Vault) claim(name, value string) *spec.Secret {
	secret, isTaken := &spec.Secret{Name: name}, false
	if v.Keyring != nil && len(value) <= keyringLimit {
		if _, err := v.Keyring.Get(name); err == nil || errors.Is(err, keyring.ErrNotFound) {
			secret.Keyring, isTaken = name, err == nil
		} else {
			v.Keyring = nil
		}
	}
	if secret.Keyring == "" {
		path := filepath.Join(v.Host.StateDir(), "secrets", name)
		secret.File = filepath.ToSlash(v.Host.Abbreviate(path))
		_, err := os.Lstat(path) // Save reports a folder that cannot be searched.
		isTaken = err == nil
	}
	if isTaken {
		if stored, _ := v.read(secret); stored != value {
			return nil
		}
	}
	v.added, v.names[name] = append(v.added, item{secret, value, isTaken}), true
	return secret
}

func (v *Vault) read(secret *spec.Secret) (value string, found bool) {
	if secret.File == "" && secret.Keyring == "" {
		return "", false
	}
	resolver := secrets.Resolver{Host: v.Host, Dir: v.Dir, Keyring: v.Keyring}
	value, err := resolver.Text(context.Background(), spec.Text{{Secret: secret}})
	return value, err == nil
}

// Save stores the new values. The caller holds the state lock.
func (v *Vault) Save() error {
	var files []item
	for _, item := range v.added {
		switch {
		case item.isStored:
		case item.File != "":
			files = append(files, item)
		default:
			value := item.value
			if strings.HasSuffix(value, "\n") {
				value = withLineEnd(value)
			}
			if err := v.Keyring.Set(item.Keyring, value); err != nil {
				return NotStored.Errorf("cannot put %s in the keyring: %w", item.Name, err).
					WithHint("unlock the keyring, or set MCPCTL_KEYRING=off to use a private file")
			}
		}
	}
	failures := make([]error, len(files))
	parallel.Wait(len(files), func(i int) {
		failures[i] = safefile.Write(v.Host.Resolve(v.Dir, files[i].File), []byte(withLineEnd(files[i].value)), safefile.Private)
	})
	for _, err := range failures {
		if err != nil {
			return NotStored.Errorf("cannot store a secret: %w", err).WithHint("check the folder's permissions and free space")
		}
	}
	return nil
}

// withLineEnd adds the one line end that is trimmed from a secret when it is read.
func withLineEnd(value string) string {
	if strings.HasSuffix(value, "\r") {
		return value + "\r\n"
	}
	return value + "\n"
}
