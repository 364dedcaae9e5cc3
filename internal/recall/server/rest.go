package server

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"
	"time"

	"mcpctl/internal/recall"
)

// MemoriesPath is where observations are written.
const MemoriesPath = "/v1/memories"

// Remembered is the answer to a write: Memory for one observation, Memories for a batch.
type Remembered struct {
	Memory   *recall.Observation  `json:"memory,omitempty"`
	Memories []recall.Observation `json:"memories,omitempty"`
}

func (s *Server) read(t tool) handler {
	return func(w http.ResponseWriter, r *request) error {
		result, err := s.call(r, t, r.body)
		if err == nil {
			reply(w, http.StatusOK, result)
		}
		return err
	}
}

func (s *Server) projects(w http.ResponseWriter, r *request) error {
	projects, err := s.service.Projects(r.work, r.caller)
	if err == nil {
		reply(w, http.StatusOK, map[string][]string{"projects": projects})
	}
	return err
}

func (s *Server) remember(w http.ResponseWriter, r *request) error {
	drafts, isBatch, err := decodeDrafts(r.body)
	if err != nil {
		return s.refuse(r, err)
	}
	stored, err := s.service.Remember(r.work, r.caller, drafts)
	switch {
	case err != nil:
		return err
	case isBatch:
		reply(w, http.StatusCreated, Remembered{Memories: stored})
	default:
		reply(w, http.StatusCreated, Remembered{Memory: &stored[0]})
	}
	return nil
}

// decodeDrafts reads one observation, an array of them, or {"memories": array}.
func decodeDrafts(body []byte) (drafts []recall.Draft, isBatch bool, err error) {
	if isArray(body) {
		err = decode(body, &drafts, true)
		return drafts, true, err
	}
	var given struct {
		recall.Draft
		Memories []recall.Draft `json:"memories"`
	}
	switch err := decode(body, &given, true); {
	case err != nil:
		return nil, false, err
	case given.Memories == nil:
		return []recall.Draft{given.Draft}, false, nil
	case !reflect.ValueOf(given.Draft).IsZero():
		return nil, true, recall.Invalid.Errorf("a batch has no field but memories").WithHint("give each of them its own projectId")
	}
	return given.Memories, true, nil
}

func (s *Server) delete(w http.ResponseWriter, r *request) error {
	err := s.service.Delete(r.work, r.caller, r.PathValue("id"))
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *Server) issueKey(w http.ResponseWriter, r *request) error {
	var given struct {
		Name    string         `json:"name"`
		Project *string        `json:"projectId"`
		Scopes  []recall.Scope `json:"scopes"`
		Days    *float64       `json:"expiresInDays"`
	}
	if err := decode(r.body, &given, true); err != nil {
		return s.refuse(r, err)
	}
	want := recall.Grant{Name: given.Name, Scopes: given.Scopes}
	if given.Project != nil {
		// An unset shell variable must not give a key to the whole team.
		if want.Project = *given.Project; strings.TrimSpace(want.Project) == "" {
			return s.refuse(r, recall.Invalid.Errorf("projectId is empty").WithHint("name a project, or leave it out"))
		}
	}
	if given.Days != nil {
		if *given.Days <= 0 || *given.Days > 365 {
			return s.refuse(r, recall.Invalid.Errorf("expiresInDays must be above 0 and at most 365"))
		}
		want.Expires = time.Now().Add(time.Duration(*given.Days * float64(24*time.Hour)))
	}
	key, secret, err := s.service.IssueKey(r.work, r.caller, want)
	if err != nil {
		return err
	}
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	base, _ := ParseURL(cmp.Or(s.URL, scheme+r.Host))
	reply(w, http.StatusCreated, struct {
		NewKey
		APIKey string `json:"apiKey"`
	}{Introduce(key, secret, base), secret})
	return nil
}
