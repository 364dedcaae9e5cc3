// Package registrytest is a stand-in for the read side of the MCP Registry. It answers as
// version 1.8.21 of the real server does.
package registrytest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpctl/internal/versions"
)

// Registry is an http.Handler. The zero value is empty.
type Registry struct {
	mu      sync.Mutex
	entries []*entry // in the order published
}

type entry struct {
	Name, Version string
	status        string
	document      json.RawMessage
}

// Publish adds server.json documents.
func (r *Registry) Publish(documents ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, document := range documents {
		e := &entry{status: "active", document: json.RawMessage(document)}
		if err := json.Unmarshal(e.document, e); err != nil {
			panic(err)
		}
		r.entries = append(r.entries, e)
	}
}

// SetStatus makes a version "deprecated" or "deleted".
func (r *Registry) SetStatus(name, version, status string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if e.Name == name && e.Version == version {
			e.status = status
		}
	}
}

// isLatest goes by semantic version, prereleases included, and then by the order published.
func (r *Registry) isLatest(e *entry) bool {
	var latest *entry
	for _, other := range r.entries {
		if other.Name == e.Name && other.status != "deleted" && (latest == nil || versions.Compare(other.Version, latest.Version) >= 0) {
			latest = other
		}
	}
	return latest == e
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return e.status == "deleted" })
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v0.1/servers/{name}/versions", func(w http.ResponseWriter, request *http.Request) {
		if found = slices.DeleteFunc(found, func(e *entry) bool { return e.Name != request.PathValue("name") }); len(found) == 0 {
			problem(w, http.StatusNotFound)
			return
		}
		slices.Reverse(found)
		r.writePage(w, found, "")
	})
	mux.HandleFunc("GET /v0.1/servers", func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "30"))
		search := query.Get("search")
		if limit < 1 || limit > 100 || search != "" && utf8.RuneCountInString(strings.TrimSpace(search)) < 3 {
			problem(w, http.StatusUnprocessableEntity)
			return
		}
		afterName, afterVersion, _ := strings.Cut(query.Get("cursor"), ":")
		order := func(a, b *entry) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version)) }
		found = slices.DeleteFunc(found, func(e *entry) bool {
			return !strings.Contains(strings.ToLower(e.Name), strings.ToLower(search)) ||
				query.Get("version") == "latest" && !r.isLatest(e) || order(e, &entry{Name: afterName, Version: afterVersion}) <= 0
		})
		slices.SortFunc(found, order)
		next := ""
		if len(found) >= limit {
			found = found[:limit]
			next = found[limit-1].Name + ":" + found[limit-1].Version
		}
		r.writePage(w, found, next)
	})
	mux.ServeHTTP(w, request)
}

func (r *Registry) writePage(w http.ResponseWriter, entries []*entry, next string) {
	servers, metadata := []any{}, map[string]any{"count": len(entries)}
	for _, e := range entries {
		standing := map[string]any{"status": e.status, "isLatest": r.isLatest(e)}
		servers = append(servers, map[string]any{"server": e.document, "_meta": map[string]any{"io.modelcontextprotocol.registry/official": standing}})
	}
	if next != "" {
		metadata["nextCursor"] = next
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"servers": servers, "metadata": metadata})
}

func problem(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"title": http.StatusText(status), "status": status})
}
