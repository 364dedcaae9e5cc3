// Package upstream reaches package registries, over HTTP or through the user's package manager,
// and gives their failures one set of codes.
package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/proxy"
)

// The ways in which a registry fails.
const (
	Unreachable    fault.Code = "registry_unreachable"
	RateLimited    fault.Code = "registry_rate_limited"
	Denied         fault.Code = "registry_denied"
	NotFound       fault.Code = "package_not_found"
	NoMatch        fault.Code = "version_not_found"
	HashMismatch   fault.Code = "hash_mismatch"
	ManagerMissing fault.Code = "package_manager_missing"
	Failed         fault.Code = "package_failed"
)

const (
	requestTimeout = 30 * time.Second
	maxReplySize   = 16 << 20
	maxRetryWait   = 5 * time.Second
)

// Reply is a registry's whole answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	host   string
}

// Get fetches address. It waits once for a busy registry that asks for a short pause.
func Get(ctx context.Context, address string, header http.Header) (*Reply, error) {
	reply, err := getOnce(ctx, address, header)
	if err != nil || reply.Status != http.StatusTooManyRequests && reply.Status != http.StatusServiceUnavailable {
		return reply, err
	}
	seconds, parseErr := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 16)
	if wait := time.Duration(seconds) * time.Second; parseErr == nil && wait <= maxRetryWait {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		return getOnce(ctx, address, header)
	}
	return reply, nil
}

func getOnce(ctx context.Context, address string, header http.Header) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, unreachable("the registry", err)
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("User-Agent", "mcpctl")
	response, err := (&http.Client{Transport: proxy.Transport()}).Do(request)
	if err != nil {
		return nil, unreachable(request.URL.Host, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize+1))
	if err != nil {
		return nil, unreachable(request.URL.Host, err)
	}
	if len(body) > maxReplySize {
		return nil, Failed.Errorf("%s sent more than the limit of %d MiB", request.URL.Host, maxReplySize>>20)
	}
	return &Reply{response.StatusCode, response.Header, body, request.URL.Host}, nil
}

func unreachable(host string, err error) error {
	// The URL may hold credentials.
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return Unreachable.Errorf("cannot reach %s: %w", host, err).WithHint("check the network and proxy settings")
}

// Err describes a reply that is not 200 OK to a request for subject.
func (r *Reply) Err(subject string) error {
	subject = display.Line(subject)
	switch r.Status {
	case http.StatusOK:
		return nil
	case http.StatusNotFound:
		return NotFound.Errorf("%s does not have %s (404)", r.host, subject).WithHint("check the name and the version")
	case http.StatusTooManyRequests:
		return RateLimited.Errorf("%s is limiting requests (429)", r.host).WithHint("try again later")
	case http.StatusUnauthorized, http.StatusForbidden:
		return Denied.Errorf("%s refused access to %s (%d)", r.host, subject, r.Status).WithHint("check the name, and sign in to the registry")
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return Failed.Errorf("%s refused the request for %s (%d)", r.host, subject, r.Status)
	default:
		return Unreachable.Errorf("%s answered %d for %s", r.host, r.Status, subject).WithHint("try again later")
	}
}

// Malformed describes a reply that could not be understood.
func (r *Reply) Malformed(err error) error {
	return Failed.Errorf("%s did not answer like a registry: %s", r.host, display.Line(err.Error()))
}
