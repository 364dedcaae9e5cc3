package resolve

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"mcpctl/internal/program"
	"mcpctl/internal/proxy"
	"mcpctl/internal/safefile"
	"mcpctl/internal/upstream"
)

const (
	dockerHub = "registry-1.docker.io"
	// dockerHubLogin is the name under which docker keeps Docker Hub's credentials.
	dockerHubLogin = "https://index.docker.io/v1/"
)

// repository is one image's place in an OCI registry.
type repository struct {
	machine                     upstream.Machine
	name, scheme, address, path string
	authorization               string
}

// openRepository reads a name as docker does.
func openRepository(m upstream.Machine, name string) *repository {
	address, path, found := strings.Cut(name, "/")
	if !found || !strings.ContainsAny(address, ".:") && address != "localhost" {
		address, path = "docker.io", name
	}
	if address == "docker.io" || address == "index.docker.io" {
		if address = dockerHub; !strings.Contains(path, "/") {
			path = "library/" + path
		}
	}
	return &repository{machine: m, name: name, scheme: "https", address: address, path: path}
}

func (r *repository) onLoopback() bool { return proxy.IsLoopback(&url.URL{Host: r.address}) }

func (r *repository) get(ctx context.Context, resource string, header http.Header, subject string) (*upstream.Reply, error) {
	send := func() (*upstream.Reply, error) {
		if r.authorization != "" {
			header.Set("Authorization", r.authorization)
		}
		return upstream.Get(ctx, r.scheme+"://"+r.address+"/v2/"+r.path+"/"+resource, header)
	}
	reply, err := send()
	// Like docker, allow plain HTTP on this machine alone.
	if errors.Is(err, http.ErrSchemeMismatch) && r.onLoopback() {
		r.scheme = "http"
		reply, err = send()
	}
	if err == nil && reply.Status == http.StatusUnauthorized {
		if err = r.authorize(ctx, reply); err == nil {
			reply, err = send()
		}
	}
	if err != nil {
		return nil, err
	}
	return reply, reply.Err(subject)
}

// authorize answers a challenge. Even public images need a token.
func (r *repository) authorize(ctx context.Context, refusal *upstream.Reply) error {
	scheme, parameters, _ := strings.Cut(refusal.Header.Get("WWW-Authenticate"), " ")
	header := http.Header{}
	if r.authorization = r.basicLogin(ctx); r.authorization != "" {
		header.Set("Authorization", r.authorization)
	}
	if !strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	realm, err := url.Parse(parameter(parameters, "realm"))
	if err != nil || realm.Scheme != "https" && (realm.Scheme != "http" || !r.onLoopback() || !proxy.IsLoopback(realm)) {
		return refusal.Malformed(errors.New("its token service is not an https URL"))
	}
	query := realm.Query()
	query.Set("scope", "repository:"+r.path+":pull")
	if service := parameter(parameters, "service"); service != "" {
		query.Set("service", service)
	}
	realm.RawQuery = query.Encode()
	reply, err := upstream.Get(ctx, realm.String(), header)
	if err != nil {
		return err
	}
	if err := reply.Err(r.name); err != nil {
		return err
	}
	var grant struct {
		Token       string `json:"token"`
		AccessToken string `json:"access_token"`
	}
	if json.Unmarshal(reply.Body, &grant) != nil {
		return reply.Malformed(errors.New("its token is not in JSON"))
	}
	r.authorization = "Bearer " + cmp.Or(grant.Token, grant.AccessToken)
	return nil
}

func parameter(parameters, name string) string {
	for field := range strings.SplitSeq(parameters, ",") {
		if key, value, _ := strings.Cut(strings.TrimSpace(field), "="); strings.EqualFold(key, name) {
			return strings.Trim(value, `"`)
		}
	}
	return ""
}

// basicLogin returns what `docker login` stored for the registry as a header's value, or "".
func (r *repository) basicLogin(ctx context.Context) string {
	var config struct {
		Auths       map[string]struct{ Auth string }
		CredsStore  string
		CredHelpers map[string]string
	}
	content, err := safefile.Read(filepath.Join(r.machine.Host.Moved("DOCKER_CONFIG", r.machine.Host.InHome(".docker")), "config.json"), 1<<20)
	if err != nil || json.Unmarshal(content, &config) != nil {
		return ""
	}
	key := r.address
	if key == dockerHub {
		key = dockerHubLogin
	}
	helper := "docker-credential-" + cmp.Or(config.CredHelpers[key], config.CredsStore)
	if found, err := program.Find(r.machine.Host, []string{helper, "get"}, "", r.machine.Environ); err == nil {
		cmd := found.Command(ctx)
		cmd.Stdin = strings.NewReader(key)
		var login struct{ Username, Secret string }
		if output, err := cmd.Output(); err == nil && json.Unmarshal(output, &login) == nil && login.Secret != "" {
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Username+":"+login.Secret))
		}
	}
	if auth := cmp.Or(config.Auths[key].Auth, config.Auths["https://"+key].Auth); auth != "" {
		return "Basic " + auth
	}
	return ""
}
