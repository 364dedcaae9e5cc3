package doctor

import (
	"mcpctl/bridge"
	"mcpctl/internal/fault"
	"mcpctl/internal/inventory"
	"mcpctl/internal/secrets"
	"mcpctl/plan"
)

// EntryInvalid is the code of an entry in which its client finds no server.
const EntryInvalid fault.Code = "entry_invalid"

// The codes of warnings, besides bridge.NeedsSignIn.
const (
	Plaintext        fault.Code = "plaintext_secret"
	Drift            fault.Code = "drift"
	Mangled          fault.Code = "variable_mangled"
	ModernOnly       fault.Code = "modern_only"
	ShellPath        fault.Code = "shell_path"
	NothingInstalled fault.Code = "nothing_installed"
)

// Status is what became of one entry.
type Status string

// The statuses. Those from Unreachable on are failures.
const (
	Healthy         Status = "healthy"
	NeedsSignIn     Status = "needs_sign_in"
	Disabled        Status = "disabled"
	NotStarted      Status = "not_started"
	Unreachable     Status = "unreachable"
	CommandNotFound Status = "command_not_found"
	VariableUnset   Status = "variable_unset"
	TimedOut        Status = "timed_out"
	Failed          Status = "failed"
)

func (s Status) isFailure() bool {
	return s != Healthy && s != NeedsSignIn && s != Disabled && s != NotStarted
}

func statusOf(code fault.Code) Status {
	switch code {
	case bridge.NeedsSignIn, bridge.Unreachable, bridge.CommandNotFound, bridge.TimedOut, secrets.VariableUnset:
		return Status(code)
	default:
		return Failed
	}
}

// Report is `doctor --json`. The text is drawn from it.
type Report struct {
	FormatVersion int       `json:"format_version"`
	Entries       []Finding `json:"entries"`
	Warnings      []Warning `json:"warnings"`
	// Failures has the configs that cannot be read, and then the entries that failed.
	Failures []plan.Failure `json:"failures"`
}

// NewReport returns a report of nothing.
func NewReport() *Report {
	return &Report{plan.FormatVersion, []Finding{}, []Warning{}, []plan.Failure{}}
}

// Finding is an entry with its status.
type Finding struct {
	inventory.Entry
	Status Status `json:"status"`
	// Reason says why it was not started.
	Reason string `json:"reason,omitempty"`
	// Answer is nil unless it is healthy.
	*Answer
}

// Answer is what a healthy server told of itself.
type Answer struct {
	ServerName    string `json:"server_name"`
	ServerVersion string `json:"server_version"`
	Protocol      string `json:"protocol"`
	Tools         int    `json:"tools"`
	// LatencyMS runs from the start to the end of the list of tools.
	LatencyMS int64 `json:"latency_ms"`
}

// Warning is something to attend to that is no failure.
type Warning struct {
	Client  string     `json:"client,omitempty"`
	File    string     `json:"file,omitempty"`
	Server  string     `json:"server,omitempty"`
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	Hint    string     `json:"hint"`
}

func (r *Report) warn(entry *inventory.Entry, code fault.Code, message, hint string) {
	r.Warnings = append(r.Warnings, Warning{entry.Client, entry.File, entry.Server, code, message, hint})
}
