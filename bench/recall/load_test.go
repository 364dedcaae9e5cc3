//go:build bench && linux

package recall

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpctl/internal/recall/recalltest"
	"mcpctl/internal/recall/server"
)

// workload is one kind of call to one server.
type workload struct {
	name, url, key string
	callers        int
	// bodies are sent in turn, and each answer must hold an observation.
	bodies [][]byte
	// pids are the server's processes. Their children count too.
	pids []int

	rates, latencies, cpus []float64
}

func calls(tool string, count int, args func(i int) recalltest.Object) [][]byte {
	bodies := make([][]byte, count)
	for i := range bodies {
		bodies[i], _ = json.Marshal(recalltest.ToolCall(i, tool, args(i)))
	}
	return bodies
}

// sample runs the workload for a while and notes calls a second, the median latency and the
// server's CPU time for a call.
func (w *workload) sample(b *testing.B, length time.Duration) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: w.callers}}
	defer client.CloseIdleConnections()
	taken := make([][]float64, w.callers)
	cpu, start := cpuTime(w.pids), time.Now()
	var callers sync.WaitGroup
	for caller := range w.callers {
		callers.Go(func() {
			var answer bytes.Buffer
			for i := caller; time.Since(start) < length; i += w.callers {
				sent := time.Now()
				if err := w.call(client, w.bodies[i%len(w.bodies)], &answer); err != nil {
					b.Errorf("%s: %v", w.name, err)
					return
				}
				taken[caller] = append(taken[caller], time.Since(sent).Seconds()*1e3)
			}
		})
	}
	callers.Wait()
	if b.Failed() {
		b.FailNow()
	}
	all := slices.Concat(taken...)
	w.rates = append(w.rates, float64(len(all))/time.Since(start).Seconds())
	w.latencies = append(w.latencies, median(all))
	w.cpus = append(w.cpus, (cpuTime(w.pids)-cpu).Seconds()*1e6/float64(len(all)))
}

func (w *workload) call(client *http.Client, body []byte, answer *bytes.Buffer) error {
	request, err := http.NewRequest("POST", w.url+server.MCPPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + w.key}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-11-25"},
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer.Reset()
	if _, err := answer.ReadFrom(response.Body); err != nil {
		return err
	}
	if !bytes.Contains(answer.Bytes(), []byte("createdAtEpoch")) {
		return fmt.Errorf("%s: %.300s", response.Status, answer)
	}
	return nil
}

// cpuTime is what the processes and their children, living or not, have used.
func cpuTime(pids []int) (total time.Duration) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		parent, _ := strconv.Atoi(fields[1])
		if slices.Contains(pids, pid) || slices.Contains(pids, parent) {
			for _, field := range fields[11:15] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return total
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// ratio is the median of the rounds' own ratios, which a change in the machine's load moves least.
func ratio(over, under []float64) float64 {
	ratios := make([]float64, len(over))
	for i := range over {
		ratios[i] = over[i] / under[i]
	}
	return median(ratios)
}
