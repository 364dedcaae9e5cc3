// Package plugins installs Claude Code plugins for any client. A Fetcher pins a plugin and fills
// the Store; Bind turns the pins into servers and links, without reading any of a plugin's files.
package plugins

import (
	"cmp"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/mask"
	"mcpctl/spec"
)

// Error codes.
const (
	NotFound      fault.Code = "plugin_not_found"
	Invalid       fault.Code = "plugin_invalid"
	SourceRefused fault.Code = "plugin_source_refused"
	FetchFailed   fault.Code = "plugin_fetch_failed"
	BadConfig     fault.Code = "plugin_config_invalid"
	HoldsSecret   fault.Code = "plugin_holds_secret"
	NameClash     fault.Code = "plugin_name_clash"
)

// source is a git repository at a ref, or else a local folder.
type source struct {
	address string
	git     bool
	ref     string
}

// Request returns a block's source as the lock has it: the same on every machine, even where
// the block uses path.spec or path.home.
func Request(block spec.Plugin, h host.Host, dir string) lockfile.PluginRequest {
	portable := func(address string) string {
		for _, base := range [][2]string{{dir, "."}, {h.Home, "~"}} {
			if rest, ok := strings.CutPrefix(filepath.ToSlash(address)+"/", filepath.ToSlash(base[0])+"/"); ok && address != "" {
				return strings.TrimSuffix(base[1]+"/"+rest, "/")
			}
		}
		return address
	}
	return lockfile.PluginRequest{
		Marketplace: portable(block.Marketplace), Git: portable(block.Git), Path: portable(block.Path), Ref: block.Ref, Subdir: block.Subdir,
	}
}

func sourceOf(request lockfile.PluginRequest) source {
	if request.Path != "" {
		return source{address: request.Path}
	}
	address := expandShorthand(cmp.Or(request.Git, request.Marketplace))
	git := request.Git != "" || request.Ref != "" || !isPath(address) || strings.HasSuffix(address, ".git")
	return source{address, git, request.Ref}
}

// expandShorthand turns OWNER/REPO into GitHub's URL.
func expandShorthand(address string) string {
	owner, repo, _ := strings.Cut(address, "/")
	if spec.IsServerName(owner) && spec.IsServerName("x"+strings.ReplaceAll(repo, ".", "_")) && strings.Trim(repo, ".") != "" {
		return "https://github.com/" + strings.TrimSuffix(address, ".git") + ".git"
	}
	return address
}

// IsFolder reports whether an address in a plugin block is a path on this machine.
func IsFolder(address string) bool { return isPath(expandShorthand(address)) }

// isPath follows git: a colon before the first slash makes a URL, or ssh's HOST:PATH.
func isPath(address string) bool {
	before, _, found := strings.Cut(address, ":")
	return !found || strings.Contains(before, "/") || filepath.VolumeName(address) != ""
}

func isOnThisMachine(address string) bool {
	return isPath(address) || strings.HasPrefix(strings.ToLower(address), "file:")
}

// check refuses what git would take for an option or for a helper program, and a credential,
// which would end up in the lock.
func (s source) check() error {
	if strings.HasPrefix(s.ref, "-") || strings.HasPrefix(s.ref, "+") || strings.ContainsAny(s.ref, " ~^:?*[\\") || hasControl(s.ref) {
		return SourceRefused.Errorf("%q is not the name of a branch, tag or commit", s.ref).WithHint("correct the ref")
	}
	refused := SourceRefused.Errorf("%q is not the address of a git repository", mask.Text(s.address)).
		WithHint("use an https, ssh, git or file URL, OWNER/REPO on GitHub, or a path that starts with ./")
	if strings.HasPrefix(s.address, "-") || hasControl(s.address) {
		return refused
	}
	if !s.git || isPath(s.address) {
		return nil
	}
	if _, rest, _ := strings.Cut(s.address, ":"); strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "-") {
		return refused
	} else if !strings.HasPrefix(rest, "//") {
		return nil
	}
	parsed, err := url.Parse(s.address)
	if err != nil || !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, parsed.Scheme) ||
		strings.HasPrefix(parsed.Host, "-") || strings.HasPrefix(parsed.User.Username(), "-") {
		return refused
	}
	if _, hasPassword := parsed.User.Password(); hasPassword || mask.IsToken(parsed.User.Username()) || parsed.RawQuery != "" {
		return SourceRefused.Errorf("%s holds a credential", mask.URL(s.address)).WithHint("remove it, and let git's credential helper supply it")
	}
	return nil
}

func hasControl(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// inside cleans a relative path that a manifest gives, and refuses one that leads out.
func inside(written string) (string, error) {
	cleaned := path.Clean(strings.ReplaceAll(written, `\`, "/"))
	if !fs.ValidPath(cleaned) || !filepath.IsLocal(cleaned) {
		return "", Invalid.Errorf("the path %q leaves the folder that it must stay in", written).WithHint(tellAuthor)
	}
	return cleaned, nil
}

const tellAuthor = "correct the plugin, or tell its author"
