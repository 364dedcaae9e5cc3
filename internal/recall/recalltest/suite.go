package recalltest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
	"mcpctl/internal/recall/archive"
	"mcpctl/internal/recall/server"
	"mcpctl/internal/recall/sqlstore"
)

// Suite tests a kind of store through two replicas. database returns a new, empty one.
func Suite(t *testing.T, database func(testing.TB) string) {
	for name, test := range map[string]func(t *testing.T, a, b *Replica){
		"Matches": testMatches, "Rank": testRank, "RandomQueries": testRandomQueries, "Boundaries": testBoundaries, "Lookalikes": testLookalikes,
		"RoundTrip": testRoundTrip, "BatchIsAtomic": testBatchIsAtomic, "Projects": testProjects,
		"Revocation": testRevocation, "RevocationRace": testRevocationRace, "Audit": testAudit, "Prune": testPrune,
	} {
		t.Run(name, func(t *testing.T) {
			location := database(t)
			test(t, Serve(t, Open(t, location), server.Options{}), Serve(t, Open(t, location), server.Options{}))
		})
	}
	t.Run("MigrateTogether", func(t *testing.T) { testMigrateTogether(t, database(t)) })
	t.Run("MoveFromSQLiteAndBack", func(t *testing.T) { testMove(t, database(t)) })
}

// At returns c calling another replica.
func (c Client) At(r *Replica) Client {
	c.URL = r.URL
	return c
}

func testMigrateTogether(t *testing.T, location string) {
	failures := make([]error, 8)
	var replicas sync.WaitGroup
	for i := range failures {
		replicas.Go(func() {
			store, err := sqlstore.Open(context.Background(), location, true)
			if failures[i] = err; err == nil {
				failures[i] = errors.Join(store.Ping(context.Background()), store.Close())
			}
		})
	}
	replicas.Wait()
	Must(t, errors.Join(failures...))
}

const awkward = "nul\x00 'quote' \"double\" \\x41 <b>&amp; $1 ?2 %s 東京 🔥 \u2028 cafe\u0301\r\n"

func testRoundTrip(t *testing.T, a, b *Replica) {
	c := a.Client(t, "Team 'é'", "a/b $1", recall.Read, recall.Write)
	const metadata = `{"z":12345678901234567890,"a":["\u0000<&>",1.50],"z":null}`
	content, _ := json.Marshal(awkward)
	stored := c.Do(t, 201, "POST", server.MemoriesPath, `{"kind":"gotcha","serverSessionId":"s1","content":`+string(content)+`,"metadata": `+metadata+`}`).Memory
	Equal(t, "the draft", stored.Draft, recall.Draft{Project: "a/b $1", Session: new("s1"), Kind: "gotcha", Content: awkward, Metadata: json.RawMessage(metadata)})
	plain := c.Remember(t, "", "first", "second")
	Equal(t, "the defaults", plain[0].Draft, recall.Draft{Project: "a/b $1", Kind: "manual", Content: "first", Metadata: json.RawMessage("{}")})
	for _, way := range Ways {
		Equal(t, way, c.At(b).Call(t, way, "recent", Object{}).Observations, []recall.Observation{plain[1], plain[0], *stored})
	}
	c.At(b).Do(t, 204, "DELETE", server.MemoriesPath+"/"+plain[1].ID, nil)
	c.Do(t, 404, "DELETE", server.MemoriesPath+"/"+plain[1].ID, nil)
	c.Do(t, 404, "DELETE", server.MemoriesPath+"/%00%ff'", nil)
	// SQLite gives the next row the number of the deleted one.
	c.Remember(t, "", "third")
	Equal(t, "after a delete", Contents(c.Call(t, "rest", "search", Object{"query": "first or second"}).Observations), []string{"first"})
}

func testBatchIsAtomic(t *testing.T, a, _ *Replica) {
	c := a.Client(t, "team", "p", recall.Read, recall.Write)
	Contains(t, c.Do(t, 400, "POST", server.MemoriesPath, `{"memories":[{"content":"fine"},{"content":" "}]}`).Body, "memories[1]: content is missing")
	stored := c.Remember(t, "", Numbered("note %d", recall.MaxBatch)...)

	// The store fails late: on the last observation, or on the audit record.
	fresh := slices.Clone(stored)
	for i := range fresh {
		fresh[i].ID, fresh[i].Project = "new"+fresh[i].ID, "q"
	}
	for _, err := range []error{
		a.Store.Add(t.Context(), append(fresh, stored[0]), nil),
		a.Store.Add(t.Context(), fresh, a.Audit(t, c.ID)[:1]),
	} {
		Equal(t, "a duplicate fails", err != nil, true)
	}
	projects, err := a.Store.Projects(t.Context(), recall.Bounds{Team: "team"})
	Must(t, err)
	Equal(t, "projects", projects, []string{"p"})
	Equal(t, "of the refused batch", c.Call(t, "rest", "search", Object{"query": "fine"}).Observations, nil)
}

func testProjects(t *testing.T, a, b *Replica) {
	team := a.Client(t, "team", "", recall.Read, recall.Write)
	Contains(t, team.Call(t, "legacy", "recent", Object{}).Body, "no observations yet")
	for _, project := range []string{"web", "Zoo", "é", "api", "web"} {
		team.Remember(t, project, "x")
	}
	a.Client(t, "other", "", recall.Write).Remember(t, "secret", "x")
	Equal(t, "a team's", team.At(b).Do(t, 200, "GET", "/v1/projects", nil).Projects, []string{"Zoo", "api", "web", "é"})
	Equal(t, "a bound key's", a.Client(t, "team", "api").Do(t, 200, "GET", "/v1/projects", nil).Projects, []string{"api"})
	Equal(t, "by MCP", team.Call(t, "modern", "search", Object{"query": "x", "projectId": " "}).Body, `projectId is missing; this key's projects are "Zoo", "api", "web", "é"`)
	for _, way := range Ways {
		Equal(t, "after a wrong guess", team.Call(t, way, "search", Object{"query": "x", "projectId": "Web"}).KnownProjects, []string{"Zoo", "api", "web", "é"})
		Equal(t, "after a search without a match", team.Call(t, way, "search", Object{"query": "y", "projectId": "web"}).KnownProjects, nil)
		Equal(t, "to a bound key", a.Client(t, "team", "new").Call(t, way, "recent", nil).KnownProjects, nil)
	}
}

func (c Client) issue(t T, args Object) Client {
	t.Helper()
	issued := c.Do(t, 201, "POST", "/v1/keys", args)
	return Client{URL: c.URL, ID: issued.ID, Key: issued.Secret}
}

func (r *Replica) revoke(t T, id string) []string {
	t.Helper()
	ids, err := r.Store.RevokeKey(context.Background(), id, recall.Operator("").Record(recall.ActionRevokeKey, ""))
	Must(t, err)
	return ids
}

func testRevocation(t *testing.T, a, b *Replica) {
	both := Object{"scopes": []recall.Scope{recall.Read, recall.Write}}
	root := a.Client(t, "team", "p", recall.Read, recall.Write)
	child, sibling := root.issue(t, both), root.issue(t, both)
	grandchild := child.issue(t, Object{})
	expect := func(status int, clients ...Client) {
		for _, c := range clients {
			c.At(a).Do(t, status, "POST", "/v1/recent", nil)
			Equal(t, "MCP on the other replica", c.At(b).Call(t, "legacy", "recent", Object{}).Status, status)
		}
	}
	expect(200, root, child, sibling, grandchild)
	Equal(t, "revoked", a.revoke(t, child.ID), slices.Sorted(slices.Values([]string{child.ID, grandchild.ID})))
	expect(401, child, grandchild)
	expect(200, root, sibling)
	_, err := a.Store.RevokeKey(t.Context(), "nothing", recall.AuditRecord{})
	Equal(t, "an unknown id", fault.From(err).Code, recall.NotFound)
}

func testRevocationRace(t *testing.T, a, b *Replica) {
	root := a.Client(t, "team", "p", recall.Read, recall.Write)
	root.issue(t, Object{})
	var issuers sync.WaitGroup
	for range 4 {
		issuers.Go(func() {
			for range 50 {
				if answer, _ := root.At(b).Try("POST", "/v1/keys", nil); answer.Status != 201 {
					return
				}
			}
		})
	}
	root.issue(t, Object{})
	a.revoke(t, root.ID)
	issuers.Wait()
	keys, err := a.Store.Keys(t.Context())
	Must(t, err)
	for _, key := range keys {
		Equal(t, key.ID, key.Status(), "revoked")
	}
}

func testAudit(t *testing.T, a, b *Replica) {
	c := a.Client(t, "team", "p", recall.Read, recall.Write)
	ids := IDs(c.Remember(t, "", "cats", "dogs"))
	want := []recall.AuditRecord{{Via: "rest", Project: "p", Action: "remember", Outcome: "ok", IDs: ids}}
	for way, via := range map[string]string{"rest": "rest", "legacy": "mcp", "modern": "mcp"} {
		c.At(b).Call(t, way, "search", Object{"query": "cat\x00"})
		c.Call(t, way, "context", Object{"query": "dog"})
		c.Call(t, way, "recent", Object{})
		c.Call(t, way, "search", Object{"query": "spy", "projectId": "q\x00"})
		want = append(want,
			recall.AuditRecord{Via: via, Project: "p", Action: "search", Outcome: "ok", Query: "cat\x00", IDs: ids[:1]},
			recall.AuditRecord{Via: via, Project: "p", Action: "context", Outcome: "ok", Query: "dog", IDs: ids[1:]},
			recall.AuditRecord{Via: via, Project: "p", Action: "recent", Outcome: "ok", IDs: []string{ids[1], ids[0]}},
			recall.AuditRecord{Via: via, Project: `q\x00`, Action: "search", Outcome: "forbidden", Query: "spy"})
	}
	c.Do(t, 200, "GET", "/v1/projects", nil)
	c.Do(t, 204, "DELETE", server.MemoriesPath+"/"+ids[0], nil)
	c.Do(t, 404, "DELETE", server.MemoriesPath+"/"+ids[0], nil)
	c.Do(t, 400, "POST", server.MemoriesPath, "{")
	child := c.issue(t, Object{})
	a.revoke(t, c.ID)
	c.Do(t, 401, "POST", server.MCPPath, "{}")
	want = append(want,
		recall.AuditRecord{Via: "rest", Project: "p", Action: "projects", Outcome: "ok", IDs: []string{"p"}},
		recall.AuditRecord{Via: "rest", Project: "p", Action: "delete", Outcome: "ok", IDs: ids[:1]},
		recall.AuditRecord{Via: "rest", Project: "p", Action: "delete", Outcome: "not_found", IDs: ids[:1]},
		recall.AuditRecord{Via: "rest", Project: "p", Action: "remember", Outcome: "invalid_request"},
		recall.AuditRecord{Via: "rest", Project: "p", Action: "key.create", Outcome: "ok", IDs: []string{child.ID}},
		recall.AuditRecord{Via: "mcp", Project: "p", Action: "mcp", Outcome: "unauthorized"})
	var got []recall.AuditRecord
	for _, r := range b.Audit(t, c.ID) {
		Equal(t, "the team and address", r.Team == "team" && strings.HasPrefix(r.Address, "127.0.0.1:"), true)
		got = append(got, recall.AuditRecord{Via: r.Via, Project: r.Project, Action: r.Action, Outcome: r.Outcome, Query: r.Query, IDs: r.IDs})
	}
	Equal(t, "the log", got, want)

	reader := a.Client(t, "team", "p")
	var callers sync.WaitGroup
	for i := range 32 {
		callers.Go(func() {
			for range 5 {
				if answer, err := reader.At([]*Replica{a, b}[i%2]).Try("POST", "/v1/recent", nil); answer.Status != 200 {
					t.Errorf("%d, %v", answer.Status, err)
				}
			}
		})
	}
	callers.Wait()
	Equal(t, "records of parallel reads", len(a.Audit(t, reader.ID)), 32*5)
}

func testPrune(t *testing.T, a, _ *Replica) {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	records := make([]recall.AuditRecord, 2500)
	for i := range records {
		records[i] = recall.Operator([]string{"even", "odd"}[i%2]).Record(recall.ActionRecent, "p")
		records[i].Time = start.Add(time.Duration(i) * time.Second)
	}
	Must(t, a.Store.AddAudit(t.Context(), records))
	count, err := a.Store.PruneAudit(t.Context(), records[2494].Time)
	Must(t, err)
	Equal(t, "pruned", count, 2494)
	for filter, want := range map[recall.AuditFilter][]recall.AuditRecord{
		{}:                           records[2494:],
		{Limit: 2}:                   records[2498:],
		{Since: records[2497].Time}:  records[2497:],
		{Team: "even", Project: "p"}: {records[2494], records[2496], records[2498]},
		{Project: "q"}:               nil,
	} {
		got, err := a.Store.Audit(t.Context(), filter)
		Must(t, err)
		Equal(t, "records", got, want)
	}
}

// Everything returns all that a store holds but for the records of exports and imports.
func Everything(t T, store recall.Store) (items []recall.Item) {
	t.Helper()
	Must(t, store.Dump(context.Background(), func(item recall.Item) error {
		if item.Audit == nil || item.Audit.Action != recall.ActionExport && item.Audit.Action != recall.ActionImport {
			items = append(items, item)
		}
		return nil
	}))
	return items
}

func move(t *testing.T, from, to recall.Store) (added int64) {
	var file bytes.Buffer
	_, err := archive.Export(t.Context(), from, &file)
	Must(t, err)
	_, added, err = archive.Import(t.Context(), to, &file)
	Must(t, err)
	return added
}

func testMove(t *testing.T, location string) {
	from, to := Serve(t, Open(t, SQLite(t)), server.Options{}), Serve(t, Open(t, location), server.Options{})
	c := from.Client(t, "team", "", recall.Read, recall.Write)
	dead, doomed := c.issue(t, Object{"name": "old", "expiresInDays": 1.5, "projectId": "p"}), c.issue(t, Object{})
	from.revoke(t, dead.ID)
	c.Remember(t, "p", slices.Concat(Numbered("note %d", 300), corpus, []string{awkward})...)
	c.Do(t, 201, "POST", server.MemoriesPath, `{"projectId":"q","content":"x","serverSessionId":"s","metadata":{"n":1e2,"s":"<\u0000\ud83d>"}}`)
	c.Call(t, "legacy", "search", Object{"projectId": "p", "query": awkward})

	move(t, from.Store, to.Store)
	Equal(t, "moved", Everything(t, to.Store), Everything(t, from.Store))
	Equal(t, "added the second time: that export's own record", move(t, from.Store, to.Store), 1)
	back := Open(t, SQLite(t))
	move(t, to.Store, back)
	Equal(t, "moved back", Everything(t, back), Everything(t, from.Store))

	for _, tool := range []string{"recent", "search"} {
		args := Object{"projectId": "p", "query": "note or 東京 or deploy"}
		Equal(t, tool, c.At(to).Call(t, "rest", tool, args).Observations, c.Call(t, "rest", tool, args).Observations)
	}
	dead.At(to).Do(t, 401, "GET", "/v1/projects", nil)
	doomed.At(to).Do(t, 200, "GET", "/v1/projects", nil)
	from.revoke(t, doomed.ID)
	move(t, from.Store, to.Store)
	doomed.At(to).Do(t, 401, "GET", "/v1/projects", nil)
}
