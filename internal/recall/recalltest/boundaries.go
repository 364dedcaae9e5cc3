package recalltest

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"mcpctl/internal/recall"
	"mcpctl/internal/recall/server"
)

// world is a model of what the server should hold, against which random calls are checked.
type world struct {
	*testing.T
	random   *rand.Rand
	replicas []*Replica
	holders  []*holder
	stored   []recall.Observation
	outcomes map[string]int
}

type holder struct {
	Client
	recall.Grant
	issuer  *holder
	revoked bool
}

func (h *holder) dead() bool { return h != nil && (h.revoked || h.issuer.dead()) }

func (h *holder) reaches(team, project string) bool {
	return h.Team == team && (h.Project == "" || h.Project == project)
}

// status is what the guards answer, or else what comes next.
func (h *holder) status(scope recall.Scope, next int) int {
	switch {
	case h.dead():
		return 401
	case !slices.Contains(h.Scopes, scope):
		return 403
	}
	return next
}

// statusIn is status for a call that must have one project.
func (h *holder) statusIn(project string, success int) int {
	switch {
	case cmp.Or(project, h.Project) == "":
		return 400
	case !h.reaches(h.Team, cmp.Or(project, h.Project)):
		return 403
	}
	return success
}

// Names that a careless comparison, pattern or concatenation would confuse.
var (
	teamNames    = []string{"a", "A", "ab", "%", "a' OR ''='"}
	projectNames = []string{"", "", "b", "B", "bc", "c", "_"}
	scopeSets    = [][]recall.Scope{{recall.Read}, {recall.Write}, {recall.Read, recall.Write}, {recall.Read, recall.Write}}
)

func pick[V any](random *rand.Rand, from []V) V { return from[random.IntN(len(from))] }

var seed = flag.Uint64("recall.seed", 1, "chooses the teams, keys and calls that test the boundaries")

func testBoundaries(t *testing.T, a, b *Replica) {
	w := &world{T: t, random: rand.New(rand.NewPCG(*seed, 0)), replicas: []*Replica{a, b}, outcomes: map[string]int{}}
	for range 30 {
		grant := recall.Grant{Team: pick(w.random, teamNames), Project: pick(w.random, projectNames), Scopes: pick(w.random, scopeSets)}
		w.holders = append(w.holders, &holder{Client: a.Client(t, grant.Team, grant.Project, grant.Scopes...), Grant: grant})
	}
	for step := range 1500 {
		h := pick(w.random, w.holders)
		h.URL = pick(w.random, w.replicas).URL
		if step%150 == 149 {
			a.revoke(t, h.ID)
			h.revoked = true
		}
		pick(w.random, []func(*holder){w.write, w.write, w.write, w.read, w.read, w.read, w.delete, w.delete, w.list, w.issue})(h)
	}
	var kept []string
	for _, item := range Everything(t, a.Store) {
		if item.Observation != nil {
			kept = append(kept, item.Observation.ID)
		}
	}
	Equal(t, "what the store holds", kept, IDs(w.stored))
	for _, outcome := range []string{"write 201", "write 403", "read 200", "read 401", "read 403", "delete 204", "delete 404", "issue 201", "issue 403"} {
		if w.outcomes[outcome] == 0 {
			t.Errorf("never saw %s: %v", outcome, w.outcomes)
		}
	}
}

func (w *world) saw(action string, status int) int {
	w.outcomes[fmt.Sprint(action, " ", status)]++
	return status
}

func (w *world) write(h *holder) {
	var batch []Object
	var places []recall.Bounds
	status := 201
	for range 1 + w.random.IntN(2) {
		project := pick(w.random, projectNames)
		batch = append(batch, Object{"projectId": project, "content": "shared word"})
		places = append(places, recall.Bounds{Team: h.Team, Project: cmp.Or(project, h.Project)})
		if status == 201 {
			status = h.statusIn(project, 201)
		}
	}
	for i, o := range h.Do(w, w.saw("write", h.status(recall.Write, status)), "POST", server.MemoriesPath, batch).Memories {
		Equal(w, "where it went", recall.Bounds{Team: o.Team, Project: o.Project}, places[i])
		w.stored = append(w.stored, o)
	}
}

func (w *world) read(h *holder) {
	way, project := pick(w.random, Ways), pick(w.random, projectNames)
	answer := h.Call(w, way, pick(w.random, []string{"search", "context", "recent"}), Object{
		"projectId": project, "teamId": pick(w.random, teamNames), "limit": 50,
		"query": pick(w.random, []string{"shared", `"shared word"`, "-absent", "absent or word"}),
	})
	status := w.saw("read", h.status(recall.Read, h.statusIn(project, 200)))
	var want []string
	for _, o := range slices.Backward(w.stored) {
		if status == 200 && len(want) < 50 && o.Team == h.Team && o.Project == cmp.Or(project, h.Project) {
			want = append(want, o.ID)
		}
	}
	Equal(w, "what was read", IDs(answer.Observations), want)
	for _, known := range answer.KnownProjects {
		Equal(w, "a suggested project is the caller's", slices.ContainsFunc(w.stored, func(o recall.Observation) bool {
			return o.Project == known && h.reaches(o.Team, o.Project)
		}), true)
	}
	if way != "rest" {
		Equal(w, "a tool error", answer.Code != "", status != 200)
		status = h.status(recall.Read, 200)
	}
	Equal(w, "the status", answer.Status, status)
}

func (w *world) delete(h *holder) {
	if len(w.stored) == 0 {
		return
	}
	i, status := w.random.IntN(len(w.stored)), 404
	if h.reaches(w.stored[i].Team, w.stored[i].Project) {
		status = 204
	}
	if h.Do(w, w.saw("delete", h.status(recall.Write, status)), "DELETE", server.MemoriesPath+"/"+w.stored[i].ID, nil).Status == 204 {
		w.stored = slices.Delete(w.stored, i, i+1)
	}
}

func (w *world) list(h *holder) {
	status, want := h.status(recall.Read, 200), map[string]bool{}
	for _, o := range w.stored {
		if status == 200 && h.reaches(o.Team, o.Project) {
			want[o.Project] = true
		}
	}
	Equal(w, "projects", h.Do(w, status, "GET", "/v1/projects", nil).Projects, slices.Sorted(maps.Keys(want)))
}

func (w *world) issue(h *holder) {
	project, scopes := pick(w.random, projectNames), pick(w.random, scopeSets)
	args, status := Object{"scopes": scopes}, 201
	if project != "" {
		args["projectId"], status = project, h.statusIn(project, 201)
	}
	for _, scope := range scopes {
		status = h.status(scope, status)
	}
	answer := h.Do(w, w.saw("issue", h.status(recall.Write, status)), "POST", "/v1/keys", args)
	if answer.Status == 201 {
		grant := recall.Grant{Team: h.Team, Project: cmp.Or(project, h.Project), Scopes: scopes}
		Equal(w, "the grant", answer.Grant, grant)
		w.holders = append(w.holders, &holder{ID: answer.ID, Key: answer.Secret, Grant: grant, issuer: h})
	}
}

// Lookalikes are pairs of projects whose terms share a prefix in the full-text index. For all
// others, the prefix would hide a missing check of the team or the project.
var Lookalikes = [][2]recall.Bounds{
	{{Team: "t853", Project: "p"}, {Team: "t2353", Project: "p"}},
	{{Team: "t", Project: "p1240"}, {Team: "t", Project: "p1283"}},
}

func testLookalikes(t *testing.T, a, _ *Replica) {
	for _, pair := range Lookalikes {
		for _, project := range pair {
			c := a.Client(t, project.Team, project.Project, recall.Read, recall.Write)
			own := c.Remember(t, "", "shared word")
			Equal(t, "found", c.Call(t, "rest", "search", Object{"query": "word"}).Observations, own)
		}
	}
}
