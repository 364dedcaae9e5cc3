package apply

import (
	"encoding/json"
	"encoding/json/jsontext"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpctl/internal/edit"
	"mcpctl/internal/history"
	"mcpctl/internal/value"
	"mcpctl/plan"
	"mcpctl/providers"
	"mcpctl/spec"
)

var seeds = flag.Int("seeds", 8, "how many random histories to try")

const canary = "hunter2"

// One client for each syntax, with a file as a person might keep it.
var configs = []struct{ client, name, text string }{
	{"claude", ".claude.json", "{\n  \"big\": 12345678901234567890,\n  \"mcpServers\": {}\n}\n"},
	{"cursor", ".cursor/mcp.json", "// keep1\r\n{\r\n\t\"mcpServers\": {\r\n\t\t\"u\": {\"command\": \"u\" /* own */},\r\n\t}, // keep2\r\n}"},
	{"openclaw", ".openclaw/openclaw.json", "{ port: 0x1F, /* keep1 */ }\n"},
	{"codex", ".codex/config.toml", "model = 'm' # keep1\n\n[profiles.p] # keep2\nx = 1\n"},
	{"hermes", ".hermes/config.yaml", "# keep1\nmcp_servers:\n    u: {command: u}\nmodel: m # keep2\n"},
}

var (
	names  = []string{"a", "b", "c", "u"}
	bodies = []string{
		`command = "one"`,
		"command = \"one\"\nargs = [\"$${x} \\\"é\\\" \\\\ #\", \"\"]\nenv = { TOKEN = env(\"TOKEN\") }",
		"command = \"two\"\nenv = { RENAMED = env(\"TOKEN\") }\ntimeout = \"5s\"",
		"url = \"https://a.example/?q=1&r=2\"\nheaders = { Authorization = \"Bearer ${env(\"TOKEN\")}\" }",
		"url = \"wss://b.example\"\ntools { deny = [\"rm_*\"] }",
	}
)

// entries holds each client's entries as canonical JSON, under "client/server".
type entries map[string]string

// world is a machine, and what a user would expect of it.
type world struct {
	machine
	random  *rand.Rand
	clients []string
	servers map[string]string
	managed map[string]bool
}

// TestPromises runs random histories of edits, applies and rollbacks.
func TestPromises(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{machine: newMachine(t, nil), random: rand.New(rand.NewPCG(uint64(seed), 0)), servers: map[string]string{}, managed: map[string]bool{}}
			w.host.LookupEnv = func(name string) (string, bool) {
				text, set := map[string]string{"TOKEN": canary + "-env"}[name]
				return text, set
			}
			for _, config := range configs {
				w.write(config.name, config.text)
			}
			moves := []func(){w.editSpec, w.editSpec, w.editClients, w.editByHand, w.editByHand, w.clientRewrites, w.converge, w.converge, w.applyAndUndo, w.undoAny}
			for range 40 {
				pick(w, moves)()
			}
		})
	}
}

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func (w *world) editSpec() {
	name := pick(w, names[:3])
	if w.servers[name] = pick(w, bodies); w.random.IntN(4) == 0 {
		delete(w.servers, name)
	}
}

func (w *world) editClients() {
	w.clients = nil
	for _, config := range configs {
		if w.random.IntN(4) > 0 {
			w.clients = append(w.clients, config.client)
		}
	}
}

func (w *world) spec() string {
	text := "clients = " + string(value.Strings(w.clients).AppendJSON(nil)) + "\n"
	for _, name := range slices.Sorted(maps.Keys(w.servers)) {
		text += fmt.Sprintf("server %q {\n%s\n}\n", name, w.servers[name])
	}
	return text
}

func (w *world) open(client, text string) *edit.Document {
	files := providers.Find(client).Files
	document, err := edit.Open(files.Syntax, []byte(text), files.Key)
	w.must(err)
	return document
}

// editByHand removes an entry, writes one with a plaintext secret, or adds a key of the client's own.
func (w *world) editByHand() {
	config, change := pick(w, configs), edit.Change{Name: pick(w, names)}
	document := w.open(config.client, w.files()[config.name])
	switch entry, found := document.Entry(change.Name); w.random.IntN(3) {
	case 0:
		change.Value = new(value.Map{
			{Key: "command", Value: value.String("by-hand")},
			{Key: "env", Value: value.Map{{Key: "KEY", Value: value.String(canary)}}.Value()},
		}.Value())
	case 1:
		if found {
			change.Value = new(entry.Fields.Overlay(value.Map{{Key: "own", Value: value.Int(w.random.Int64N(99))}}).Value())
		}
	}
	result, err := document.Edit([]edit.Change{change}, edit.Options{})
	w.must(err)
	w.write(config.name, string(result.Bytes))
}

// clientRewrites saves a file afresh, with its keys in another order.
func (w *world) clientRewrites() {
	config := pick(w, configs)
	syntax := providers.Find(config.client).Files.Syntax
	root, err := edit.Decode(syntax, []byte(w.files()[config.name]))
	w.must(err)
	var shuffle func(fields value.Map)
	shuffle = func(fields value.Map) {
		w.random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
		for _, field := range fields {
			shuffle(field.Value.Fields)
		}
	}
	shuffle(root.Fields)
	text, err := edit.Encode(syntax, root.Fields)
	w.must(err)
	w.write(config.name, string(text))
}

func (w *world) entries() entries {
	all, files := entries{}, w.files()
	for _, config := range configs {
		for _, field := range w.open(config.client, files[config.name]).Entries() {
			text := jsontext.Value(field.Value.AppendJSON(nil))
			w.must(text.Canonicalize())
			all[config.client+"/"+field.Key] = string(text)
		}
	}
	return all
}

// run applies the plan that makePlan gives, and checks what holds for every run.
func (w *world) run(options Options, makePlan func() *plan.Plan) *plan.Plan {
	before := w.files()
	p := makePlan()
	w.same("files after a plan", before, w.files())
	done, err := Run(w.t.Context(), p, options)
	w.must(err)
	w.same("failures", p.Failures, done.Failures)
	shown, err := json.Marshal(done.Report())
	w.must(err)
	after := w.files()
	if strings.Contains(string(shown), canary) || strings.Contains(fmt.Sprint(after), canary+"-env") {
		w.t.Fatalf("a secret is in\n%s\nor\n%s", shown, after)
	}
	outside := regexp.MustCompile(`keep\d|12345678901234567890|0x1F|'m'|model: m`)
	for _, config := range configs {
		old, now := before[config.name], after[config.name]
		w.same(config.name+" outside its entries", outside.FindAllString(old, -1), outside.FindAllString(now, -1))
		w.same(config.name+", the user's entry", w.open(config.client, old).Source("u"), w.open(config.client, now).Source("u"))
	}
	return done
}

func (w *world) same(what string, want, got any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) converge() {
	before := w.entries()
	done := w.run(Options{}, func() *plan.Plan { return w.plan(w.spec()) })
	after, again := w.entries(), w.plan(w.spec())
	if len(done.Failures) > 0 || !again.Idle() {
		w.t.Fatalf("failures %+v; left to do %+v", done.Failures, again.Report())
	}
	for _, config := range configs {
		for _, name := range names {
			key, server := config.client+"/"+name, again.Actual.Spec.Server(name)
			declared := server != nil && slices.Contains(w.clients, config.client)
			switch own := regexp.MustCompile(`"own":\d+`); {
			case declared:
				w.same(key+", the client's own key", own.FindString(before[key]), own.FindString(after[key]))
				w.checkDelivered(again.Actual, config.client, after[key], server)
			case w.managed[key]:
				w.same(key+", no longer declared", "", after[key])
			default:
				w.same(key+", unmanaged", before[key], after[key])
			}
			w.managed[key] = declared
		}
	}
}

// checkDelivered reads an entry as its client would.
func (w *world) checkDelivered(actual *plan.Actual, client, entry string, server *spec.Server) {
	fields, err := edit.Decode(edit.JSON, []byte(entry))
	w.must(err)
	decoded, _ := providers.Find(client).Decode(fields.Fields)
	got := &decoded.Definition
	if stored := actual.Behind(got); stored != nil {
		got = stored
	}
	describe := func(d spec.Definition) string {
		d.Timeout = 0 // Decode leaves it to the client.
		return string(plan.Describe(&d).Value().AppendCanonical(nil))
	}
	w.same(client+"/"+server.Name, describe(server.Definition), describe(*got))
}

func (w *world) history() []int {
	ids, err := history.IDs(w.plan("").Actual.Places.User)
	w.must(err)
	return ids
}

func (w *world) undo(id int) {
	actual := w.plan(w.spec()).Actual
	record, err := history.Load(actual.Places.User, id)
	w.must(err)
	records, err := plan.LoadRecords(w.host, w.host.Home)
	w.must(err)
	w.run(Options{Undoes: id}, func() *plan.Plan { return plan.Rollback(actual.Spec, w.host, records, plan.Undo{Record: record}) })
}

func (w *world) applyAndUndo() {
	before, managed, past := w.entries(), maps.Clone(w.managed), w.history()
	w.converge()
	if ids := w.history(); len(ids) > len(past) {
		w.undo(ids[len(past)])
		w.same("entries after a rollback", before, w.entries())
		for key := range w.managed {
			// The record of an entry that was gone already is not brought back.
			w.managed[key] = managed[key] && (before[key] != "" || w.managed[key])
		}
	}
}

// undoAny undoes a run long past. It may put back much, but loses nothing that a person wrote.
func (w *world) undoAny() {
	ids, before := w.history(), w.entries()
	if len(ids) == 0 {
		return
	}
	id := pick(w, ids)
	w.undo(id)
	after, actual := w.entries(), w.plan("").Actual
	kept, err := history.Load(actual.Places.User, slices.Max(w.history()))
	w.must(err)
	for key, entry := range before {
		if strings.Contains(entry, "by-hand") && !strings.Contains(after[key], "by-hand") && !strings.Contains(fmt.Sprint(kept.Files), "by-hand") {
			w.t.Fatalf("undoing %d lost %s", id, key)
		}
	}
	clear(w.managed)
	for _, file := range actual.Ledgers.User.Files {
		for name := range file.Entries {
			w.managed[file.Client+"/"+name] = true
		}
	}
}
