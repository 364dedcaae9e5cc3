package toolcall

import (
	"io"
	"strings"
	"testing"
	"time"

	"mcpctl/internal/fault"
)

func TestSilentStdinIsAnErrorAndNoEmptyCall(t *testing.T) {
	open, never := io.Pipe()
	defer never.Close()
	if _, err := OfferedArguments(open, time.Millisecond); err == nil || !strings.Contains(fault.From(err).Hint, "'{}'") {
		t.Fatalf("got %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestEndlessArgumentsAreRefused(t *testing.T) {
	if _, err := ReadArguments(endless{}); err == nil || !strings.Contains(err.Error(), "over 16 MiB") {
		t.Fatalf("got %v", err)
	}
}

func TestArgumentsInAnotherEncodingAreRefused(t *testing.T) {
	if got, err := ReadArguments(strings.NewReader("{\"city\": \"K\xf6ln\"}")); err == nil {
		t.Fatalf("got %q", got)
	}
}
