package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
)

// Problem is the body of an error.
type Problem struct {
	Code  fault.Code `json:"code"`
	Error string     `json:"error"`
	Hint  string     `json:"hint,omitempty"`
}

var statuses = map[fault.Code]int{
	recall.Invalid:      http.StatusBadRequest,
	recall.Unauthorized: http.StatusUnauthorized,
	recall.Forbidden:    http.StatusForbidden,
	recall.NotFound:     http.StatusNotFound,
	recall.WrongMethod:  http.StatusMethodNotAllowed,
	recall.TooSlow:      http.StatusRequestTimeout,
	recall.TooLarge:     http.StatusRequestEntityTooLarge,
	recall.RateLimited:  http.StatusTooManyRequests,
}

// problem is what a caller may know of err. Anything but a refusal goes only to the log.
func (s *Server) problem(err error) (int, Problem) {
	known := fault.From(err)
	if status, ok := statuses[known.Code]; ok {
		return status, Problem{Code: known.Code, Error: known.Error(), Hint: known.Hint}
	}
	if !errors.Is(err, context.Canceled) {
		s.log.Error("storage failed", "error", err)
	}
	return http.StatusServiceUnavailable, Problem{Code: recall.Unavailable, Error: "the memory is unavailable", Hint: "try again later"}
}

func (s *Server) fail(w http.ResponseWriter, err error) {
	status, problem := s.problem(err)
	if status == http.StatusUnauthorized && w.Header().Get("WWW-Authenticate") == "" {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	reply(w, status, problem)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = recall.NewEncoder(w).Encode(body) // It fails when the client has gone.
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	err := recall.NewEncoder(&out).Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// decode reads a JSON body. With strict, an unknown field is an error, as a misspelt one in
// a write would lose data or widen a key.
func decode(body []byte, into any, strict bool) error {
	body = trimBody(body)
	if len(body) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return recall.Invalid.Errorf("expected a JSON object")
		}
		return recall.Invalid.Errorf("%s cannot be a JSON %s", fieldName(mismatch.Field), mismatch.Value)
	}
	if err != nil {
		return recall.Invalid.Errorf("cannot read the JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if decoder.InputOffset() < int64(len(body)) {
		return recall.Invalid.Errorf("there is more after the JSON value").WithHint("send a batch as an array")
	}
	return nil
}

// fieldName writes a path such as memories.1.content as memories[1].content.
func fieldName(path string) string {
	var name strings.Builder
	for step := range strings.SplitSeq(path, ".") {
		if _, err := strconv.Atoi(step); err == nil {
			name.WriteString("[" + step + "]")
		} else {
			name.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}

func trimBody(body []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))) }

func isArray(body []byte) bool { return bytes.HasPrefix(trimBody(body), []byte("[")) }
