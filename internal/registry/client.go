package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/host"
	"mcpctl/internal/upstream"
	"mcpctl/internal/versions"
)

const (
	officialURL = "https://registry.modelcontextprotocol.io"
	pageSize    = 100
	maxPages    = 200
)

// Client reads one registry.
type Client struct{ base string }

// NewClient reads the registry at MCPCTL_REGISTRY_URL, or else the official one.
func NewClient(h host.Host) Client {
	return Client{strings.TrimRight(cmp.Or(h.Getenv("MCPCTL_REGISTRY_URL"), officialURL), "/")}
}

// Entry is one published version of a server.
type Entry struct {
	Server Server `json:"server"`
	Meta   struct {
		Standing `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

// Standing is what the registry itself says of an entry.
type Standing struct {
	// Status is "active", "deprecated" or "deleted".
	Status   string `json:"status"`
	Message  string `json:"statusMessage"`
	IsLatest bool   `json:"isLatest"`
}

// Versions lists every version of a server that is not deleted.
func (c Client) Versions(ctx context.Context, name string) ([]Entry, error) {
	var entries []Entry
	err := c.list(ctx, "/"+url.PathEscape(name)+"/versions", url.Values{}, name, func(entry Entry) bool {
		if entry.Server.Name == name {
			entries = append(entries, entry)
		}
		return true
	})
	return entries, err
}

// Pick chooses among a server's versions. wanted is an exact version, a range or "latest",
// which passes over a prerelease if there is a stable version.
func Pick(entries []Entry, wanted string) (Entry, error) {
	all := make([]string, len(entries))
	for i, entry := range entries {
		all[i] = entry.Server.Version
	}
	version := wanted
	if wanted == "latest" && len(entries) > 0 {
		version = all[max(0, slices.IndexFunc(entries, func(e Entry) bool { return e.Meta.IsLatest }))]
		if versions.IsExact(version) {
			version = cmp.Or(versions.Stable().Highest(all), version)
		}
	} else if allowed, ok := versions.ParseRange(wanted); ok && !slices.Contains(all, wanted) {
		version = allowed.Highest(all)
	}
	if i := slices.Index(all, version); i >= 0 {
		return entries[i], nil
	}
	const shown = 8
	return Entry{}, upstream.NoMatch.Errorf("no version matches %q", wanted).
		WithHint("the most recent are: %s", display.Line(strings.Join(all[:min(shown, len(all))], ", ")))
}

// Search finds the latest version of the servers whose name holds at least one of the words,
// and whose name or description holds the others. It skips offset of them, returns up to limit,
// and reports whether there are more.
func (c Client) Search(ctx context.Context, words []string, offset, limit int) (found []Entry, more bool, err error) {
	words = strings.Fields(strings.ToLower(strings.Join(words, " ")))
	query := url.Values{"version": {"latest"}, "limit": {strconv.Itoa(pageSize)}}
	terms := searchTerms(words)
	if len(terms) == 0 {
		return nil, false, fault.Usage.Errorf("a search needs a word of at least two characters")
	}
	seen := map[string]bool{}
	for _, term := range terms {
		query.Set("search", term)
		query.Del("cursor")
		err = c.list(ctx, "", query, "a list of servers", func(entry Entry) bool {
			text := strings.ToLower(entry.Server.Name + " " + entry.Server.Description)
			if seen[entry.Server.Name] || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
				return true
			}
			seen[entry.Server.Name] = true
			if more = len(found) == limit; !more && len(seen) > offset {
				found = append(found, entry)
			}
			return !more
		})
		if err != nil || more {
			break
		}
	}
	return found, more, err
}

// searchTerms returns what to ask for, the most telling first. The registry matches one string of
// at least three characters against names, so a word of two is sought where it starts a part of one.
func searchTerms(words []string) (terms []string) {
	for _, word := range slices.SortedStableFunc(slices.Values(words), func(a, b string) int { return len(b) - len(a) }) {
		if length := utf8.RuneCountInString(word); length > 2 {
			terms = append(terms, word)
		} else if length == 2 {
			terms = append(terms, "/"+word, "-"+word, "."+word, "_"+word)
		}
	}
	return terms
}

// list yields the entries of every page until yield returns false.
func (c Client) list(ctx context.Context, path string, query url.Values, subject string, yield func(Entry) bool) error {
	for pages := 1; ; pages++ {
		reply, err := upstream.Get(ctx, strings.TrimSuffix(c.base+"/v0.1/servers"+path+"?"+query.Encode(), "?"), nil)
		if err != nil {
			return err
		}
		if err := reply.Err(subject); err != nil {
			return err
		}
		var page struct {
			Servers  []Entry
			Metadata struct{ NextCursor string }
		}
		if err := json.Unmarshal(reply.Body, &page); err != nil {
			return reply.Malformed(err)
		}
		for _, entry := range page.Servers {
			if entry.Meta.Status != "deleted" && !yield(entry) {
				return nil
			}
		}
		switch next := page.Metadata.NextCursor; {
		case next == "":
			return nil
		case next == query.Get("cursor") || pages == maxPages:
			return reply.Malformed(errors.New("its pages do not end"))
		default:
			query.Set("cursor", next)
		}
	}
}
