//go:build bench && linux

// Package recall measures mcpctl-recall against a TypeScript server that does no work.
package recall

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpctl/internal/recall"
	"mcpctl/internal/recall/recalltest"
	"mcpctl/internal/testenv"
)

var (
	observations = flag.Int("recall.observations", 100_000, "the smaller data set")
	growth       = flag.Int("recall.growth", 10, "how many times larger the other is; 1 leaves it out")
	rounds       = flag.Int("recall.rounds", 5, "samples of each workload")
)

// hits is how many observations a selective search finds, at any size: a full page.
const hits = 20

func BenchmarkSQLite(b *testing.B) { compare(b, recalltest.SQLite) }

func BenchmarkPostgres(b *testing.B) {
	postgres := recalltest.StartPostgres(b)
	compare(b, postgres.Database, postgres.PID())
}

func compare(b *testing.B, database func(testing.TB) string, pids ...int) {
	program := testenv.Build(b, "cmd/mcpctl-recall")
	small := serve(b, recalltest.Program{Path: program, DB: database(b)}, *observations, pids)
	var large []*workload
	if *growth > 1 {
		large = serve(b, recalltest.Program{Path: program, DB: database(b)}, *observations**growth, pids)[:3]
	}
	baseline := startBaseline(b)
	all := append(append([]*workload{baseline}, small...), large...)
	// Node needs a few thousand calls to compile its hot code.
	baseline.sample(b, 4*time.Second)
	for _, w := range all {
		w.sample(b, 500*time.Millisecond)
		w.rates, w.latencies, w.cpus = nil, nil, nil
	}
	for range *rounds {
		for _, w := range all {
			w.sample(b, time.Second)
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, w := range append([]*workload{baseline}, small...) {
		b.ReportMetric(median(w.latencies), w.name+"-ms")
		if w.callers > 1 {
			b.ReportMetric(median(w.rates), w.name+"-calls/s")
			b.ReportMetric(median(w.cpus), w.name+"-cpu-µs")
		}
	}
	for i, w := range small[:3] {
		b.ReportMetric(ratio(w.rates, baseline.rates), w.name+"/baseline")
		if large != nil {
			b.ReportMetric(ratio(large[i].latencies, w.latencies), w.name+"-latency-growth")
		}
	}
}

func startBaseline(b *testing.B) *workload {
	cmd := exec.Command(filepath.Join(testenv.Node(b), "node"), "baseline.cjs")
	cmd.Env = testenv.Env(b, b.TempDir(), "NODE_PATH="+testenv.NPM(b, recalltest.TypeScriptSDK))
	process := recalltest.Start(b, cmd)
	bodies := calls("constant", 1, func(int) recalltest.Object { return recalltest.Object{} })
	return &workload{name: "baseline", url: process.URL(b), callers: 32, bodies: bodies, pids: []int{cmd.Process.Pid}}
}

// serve starts a server, with keys, audit, the request log and the rate check on.
func serve(b *testing.B, program recalltest.Program, size int, pids []int) []*workload {
	start := time.Now()
	fill(b, program.DB, size)
	b.Logf("loaded %d observations in %.1f s", size, time.Since(start).Seconds())
	_, key := program.Key(b, "--team", "team", "--project", "project")
	process := program.Serve(b, "--rate", "100000000")
	search := func(format string) [][]byte {
		return calls("search", 4096, func(i int) recalltest.Object {
			return recalltest.Object{"query": strings.ReplaceAll(format, "#", fmt.Sprint(i*7919%(size/hits)))}
		})
	}
	workloads := []*workload{
		{name: "recent", callers: 32, bodies: calls("recent", 1, func(int) recalltest.Object { return recalltest.Object{} })},
		{name: "search", callers: 32, bodies: search("ticket#")},
		{name: "rare-and-common", callers: 32, bodies: search("ticket# deploys")},
		{name: "match-all", callers: 1, bodies: search("deploys")},
	}
	for _, w := range workloads {
		w.url, w.key, w.pids = process.URL(b), key, append([]int{process.Process.Pid}, pids...)
	}
	return workloads
}

// fill puts everything in one project, the worst case. An observation has 25 words of a
// Zipf distribution, one word that all have, and one that few have.
func fill(b *testing.B, location string, size int) {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := make([]string, 20_000)
	for i := range vocabulary {
		for range 3 + random.IntN(6) {
			vocabulary[i] += string(rune('a' + random.IntN(26)))
		}
	}
	zipf := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	store := recalltest.Open(b, location)
	_, err := store.Load(context.Background(), func(visit func(recall.Item) error) error {
		for i := range size {
			words := []string{"Deploying", fmt.Sprintf("ticket%d:", i%(size/hits))}
			for range 25 {
				words = append(words, vocabulary[zipf.Uint64()])
			}
			at := int64(1_700_000_000_000 + i)
			draft := recall.Draft{Project: "project", Kind: "decision", Content: strings.Join(words, " "), Metadata: json.RawMessage("{}")}
			if err := visit(recall.Item{Observation: &recall.Observation{ID: fmt.Sprintf("%027x", at), Team: "team", Draft: draft, Created: at, Updated: at}}); err != nil {
				return err
			}
		}
		return nil
	}, recall.Operator("").Record(recall.ActionImport, ""))
	recalltest.Must(b, err)
	recalltest.Must(b, store.Close())
}
