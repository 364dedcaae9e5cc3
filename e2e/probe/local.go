package probe

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// Program is the main package of the stdio probe, for testenv.Build.
const Program = "e2e/probe/stdio"

// ReportFile is the first argument of a stdio probe.
type ReportFile string

// NewReportFile picks a path outside any scratch home, as a report holds the secrets that arrived.
func NewReportFile(t testing.TB) ReportFile {
	return ReportFile(filepath.Join(t.TempDir(), "report.json"))
}

// Read returns the latest report, and fails the test if the probe never started.
func (f ReportFile) Read(t testing.TB) Report {
	t.Helper()
	var report Report
	data, err := os.ReadFile(string(f))
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil {
		t.Fatalf("no report from the stdio probe: %v", err)
	}
	return report
}
