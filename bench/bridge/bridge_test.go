//go:build bench && linux

// Package bridge measures `mcpctl run` on each transport, beside the bridges from npm that speak it.
package bridge

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpctl/bridge/bridgetest"
	"mcpctl/internal/testenv"
)

const (
	rounds  = 5
	callers = 32
	spell   = 500 * time.Millisecond
	// warmUp lets Node compile its hot code.
	warmUp = 3 * time.Second
)

func TestMain(m *testing.M) {
	bridgetest.ServeIfChild()
	m.Run()
}

// contender is one bridge, and its figures from each round.
type contender struct {
	name string
	argv []string

	client               *bridgetest.Client
	pid                  int
	starts, rates, large []float64
	startMB              float64
}

func BenchmarkBridge(b *testing.B) {
	mcpctl := testenv.Build(b, "cmd/mcpctl")
	mcpRemote := testenv.NPMProgram(b, "mcp-remote@0.18.3", "mcp-remote")
	supergateway := testenv.NPMProgram(b, "supergateway@4.0.0", "supergateway")
	for _, flavor := range []bridgetest.Flavor{bridgetest.JSON, bridgetest.Stream, bridgetest.Modern, bridgetest.SSE, bridgetest.WebSocket} {
		b.Run(string(flavor), func(b *testing.B) {
			url := bridgetest.NewServer(b, flavor).URL
			ours := &contender{name: "mcpctl", argv: []string{mcpctl, "run", "--url", url}}
			remote := func(args ...string) *contender {
				return &contender{name: "mcp-remote", argv: append([]string{mcpRemote, url, "--allow-http", "--silent"}, args...)}
			}
			gateway := func(flag string) *contender {
				return &contender{name: "supergateway", argv: []string{supergateway, flag, url, "--logLevel", "none"}}
			}
			switch flavor {
			case bridgetest.Modern:
				compare(b, ours, remote("--transport", "http-only", "--protocol", "auto"))
			case bridgetest.SSE:
				ours.argv = append(ours.argv, "--transport", "sse")
				compare(b, ours, remote("--transport", "sse-only"), gateway("--sse"))
			case bridgetest.WebSocket:
				compare(b, ours)
			default:
				compare(b, ours, remote("--transport", "http-only"), gateway("--streamableHttp"))
			}
		})
	}
	// Without a filter there would be nothing to measure: mcpctl would become the server.
	b.Run("stdio-filtered", func(b *testing.B) {
		self, err := os.Executable()
		must(b, err)
		spec := filepath.Join(b.TempDir(), "mcp.hcl")
		variable, value, _ := strings.Cut(bridgetest.ChildVariable, "=")
		must(b, os.WriteFile(spec, fmt.Appendf(nil, "server \"s\" {\n command = %q\n env = { %s = %q }\n tools { deny = [\"drop_*\"] }\n}\n", self, variable, value), 0o600))
		compare(b, &contender{name: "mcpctl", argv: []string{mcpctl, "run", "s", "--file", spec}})
	})
}

// compare lets the contenders take turns, so that a busy machine slows them alike. Each ratio
// says how many times better the first one is.
func compare(b *testing.B, contenders ...*contender) {
	for range rounds + 1 {
		for _, c := range contenders {
			c.start(b)
		}
	}
	for _, c := range contenders {
		c.starts, c.startMB = c.starts[1:], c.peakMB(b)
		c.rate(b, warmUp)
	}
	for range rounds {
		for _, c := range contenders {
			c.rates = append(c.rates, c.rate(b, spell))
		}
	}
	for range rounds {
		for _, c := range contenders {
			took, err := c.client.Large()
			must(b, err)
			c.large = append(c.large, took.Seconds()*1e3)
		}
	}
	b.ReportMetric(0, "ns/op")
	ours := contenders[0]
	for _, c := range contenders {
		b.ReportMetric(median(c.starts), c.name+"-start-ms")
		b.ReportMetric(median(c.rates), c.name+"-calls/s")
		b.ReportMetric(median(c.large), c.name+"-4MiB-ms")
		b.ReportMetric(c.startMB, c.name+"-start-MB")
		b.ReportMetric(c.peakMB(b), c.name+"-peak-MB")
		if c != ours {
			b.ReportMetric(median(c.starts)/median(ours.starts), "start-vs-"+c.name)
			b.ReportMetric(median(ours.rates)/median(c.rates), "calls-vs-"+c.name)
			b.ReportMetric(median(c.large)/median(ours.large), "4MiB-vs-"+c.name)
		}
	}
}

// start replaces the contender's process, and times it up to the answer to initialize.
func (c *contender) start(b *testing.B) {
	if c.client != nil {
		process, err := os.FindProcess(c.pid)
		must(b, errors.Join(err, process.Kill())) // Not every bridge ends with its input.
	}
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Env = testenv.Env(b, b.TempDir())
	start := time.Now()
	c.client = bridgetest.Spawn(b, cmd)
	greeting, err := c.client.Greet("{}")
	must(b, err)
	must(b, c.client.Echo())
	c.pid, c.starts = cmd.Process.Pid, append(c.starts, greeting.Arrived.Sub(start).Seconds()*1e3)
}

// rate returns the calls a second over a length of time.
func (c *contender) rate(b *testing.B, length time.Duration) float64 {
	var calls atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, callers)
	start := time.Now()
	for i := range errs {
		group.Go(func() {
			for errs[i] == nil && time.Since(start) < length {
				errs[i] = c.client.Echo()
				calls.Add(1)
			}
		})
	}
	group.Wait()
	must(b, errors.Join(errs...))
	return float64(calls.Load()) / time.Since(start).Seconds()
}

func (c *contender) peakMB(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kilobytes, err := strconv.Atoi(strings.Fields(rest)[0])
	must(b, err)
	return float64(kilobytes) / 1024
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
