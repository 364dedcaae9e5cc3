package upstream

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestScriptsGetNoCredentialsButTheManagers(t *testing.T) {
	home := t.TempDir()
	other := filepath.Join(home, "other")
	for path, text := range map[string]string{filepath.Join(home, ".npmrc"): "//r/:_authToken=${NPM_TOKEN}", other: "//s/:_authToken=${NODE_AUTH_TOKEN?}"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	always := []string{"HOME=" + home, "PATH=/nix/store/0c5f7x9k2m4q8r1s3v6w0y2z4a6b8d1f-node/bin", "CFLAGS=-DA=1 -O2",
		"NODE_MIRROR=https://example.com/node", "https_proxy=http://me:pw@proxy.example", "LICENSE_KEY=1"}
	npm := []string{"NPM_TOKEN=1", "NODE_AUTH_TOKEN=1", "npm_config__auth=1"}
	uv := []string{"UV_INDEX_CORP_PASSWORD=1"}
	never := []string{"GITHUB_TOKEN=1", "MCPCTL_ENV_DB=1", "DATABASE_URL=postgres://me:pw@db/x", "STRIPE=sk_live_abcdefghijkl"}
	always = append(always, "NPM_CONFIG_USERCONFIG="+other)
	for manager, own := range map[string][]string{"npm": npm, "uv": uv} {
		m := Machine{Environ: slices.Concat(always, npm, uv, never), PassEnv: []string{"LICENSE_KEY"}}
		got := slices.Sorted(slices.Values(m.ForScripts(manager).Environ))
		if diff := cmp.Diff(slices.Sorted(slices.Values(slices.Concat(always, own))), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", manager, diff)
		}
	}
}
