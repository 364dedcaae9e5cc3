package realclient

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"

	"mcpctl/internal/testenv"
)

// More clients. Those that have no command to check their servers are given a prompt, and count
// as connected to the servers whose tool they offer to the model.
var (
	Qwen    = Client{"qwen", testenv.Qwen, "qwen", connectQwen}
	Kilo    = Client{"kilo", testenv.Kilo, "kilo", connectOpencode}
	Droid   = Client{"droid", testenv.Droid, "droid", connectDroid}
	Amp     = Client{"amp", testenv.Amp, "amp", connectAmp}
	Copilot = Client{"copilot-cli", testenv.Copilot, "copilot", promptCopilot}
	Kimi    = Client{"kimi", testenv.Kimi, "kimi", promptKimi}
	Cline   = Client{"cline", testenv.Cline, "cline", promptCline}
	Crush   = Client{"crush", testenv.Crush, "crush", promptCrush}
)

func connectQwen(h *Home, program string) ([]string, string) {
	return listed(h.Command(program, "mcp", "list"), `(?m)✓ ([\w-]+): .* - Connected$`)
}

func connectDroid(h *Home, program string) ([]string, string) {
	return listed(h.Command(program, "mcp", "list"), `(?m)^ +([\w-]+) +\w+ +connected `)
}

func connectAmp(h *Home, program string) ([]string, string) {
	cmd := h.Command(program, "mcp", "doctor")
	cmd.Env = append(slices.Clone(cmd.Env), "AMP_API_KEY=none", "AMP_URL="+h.newModel().url)
	return listed(cmd, `(?m)^([\w-]+) \(\w+ settings\): connected`)
}

func promptCopilot(h *Home, program string) ([]string, string) {
	m := h.newModel()
	return m.prompt(`([\w-]+)-hello`, []string{"COPILOT_OFFLINE=true", "COPILOT_MODEL=m", "COPILOT_PROVIDER_BASE_URL=" + m.url}, program, "-p", "say hi")
}

func promptKimi(h *Home, program string) ([]string, string) {
	m := h.newModel()
	return m.prompt(`mcp__([\w-]+)__hello`, []string{"KIMI_MODEL_NAME=m", "KIMI_MODEL_API_KEY=none", "KIMI_MODEL_BASE_URL=" + m.url}, program, "-p", "say hi")
}

func promptCline(h *Home, program string) ([]string, string) {
	m := h.newModel()
	h.Write(".cline/data/settings/providers.json", fmt.Sprintf(`{"version": 1, "providers": {"openai-compatible": {
		"settings": {"provider": "openai-compatible", "apiKey": "none", "model": "m", "baseUrl": %q},
		"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}}}`, m.url))
	// Otherwise it leaves a daemon behind.
	return m.prompt(`([\w-]+)__hello`, []string{"CLINE_SESSION_BACKEND_MODE=local"}, program, "--provider", "openai-compatible", "say hi")
}

func promptCrush(h *Home, program string) ([]string, string) {
	m := h.newModel()
	h.Write(".local/share/crush/crush.json", fmt.Sprintf(`{"providers": {"p": {
		"type": "openai-compat", "base_url": %q, "api_key": "none", "models": [{"id": "m", "name": "m"}]}}}`, m.url))
	return m.prompt(`mcp_([\w-]+)_hello`, []string{"CRUSH_DISABLE_PROVIDER_AUTO_UPDATE=1", "CRUSH_DISABLE_METRICS=1"}, program, "run", "say hi")
}

// model stands in for a model's API. It keeps what it is sent, and answers 404.
type model struct {
	home *Home
	url  string

	mu   sync.Mutex
	sent []byte
}

func (h *Home) newModel() *model {
	m := &model{home: h}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // What is missing fails the test later.
		m.mu.Lock()
		defer m.mu.Unlock()
		m.sent = append(m.sent, body...)
		w.WriteHeader(http.StatusNotFound)
	}))
	h.t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// prompt runs a client until the model fails it. tool is how it names a server's tool "hello".
func (m *model) prompt(tool string, env []string, program string, args ...string) (servers []string, said string) {
	cmd := m.home.Command(program, args...)
	cmd.Env = slices.Concat(cmd.Env, env)
	out, _ := cmd.CombinedOutput()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, match := range regexp.MustCompile(`"name": ?"`+tool+`"`).FindAllSubmatch(m.sent, -1) {
		if name := string(match[1]); !slices.Contains(servers, name) {
			servers = append(servers, name)
		}
	}
	return servers, string(out)
}
