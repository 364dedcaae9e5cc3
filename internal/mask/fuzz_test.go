package mask

import (
	"fmt"
	"strings"
	"testing"
)

const canary = "canary"

// hides plants a secret in each form, and looks for its middle in what mask makes of that.
func hides(t *testing.T, mask func(string) string, secret string, forms ...string) {
	t.Helper()
	if strings.Contains(secret, "${") || strings.Contains(secret, "{env:") {
		return // References stay readable.
	}
	if _, after, _ := strings.Cut(secret, ","); strings.Contains(after, "://") {
		return // Nothing tells this from the next URL of a list.
	}
	for _, form := range forms {
		if text := fmt.Sprintf(form, secret); strings.Contains(mask(text), canary) {
			t.Errorf("%q is shown as %q", text, mask(text))
		}
	}
}

var (
	credentials = []string{"https://me:x%s@host/mcp", "postgres://me:x%s@host:5432/db?sslmode=require", "https://a.io,https://me:x%s@b.io"}
	queries     = []string{"https://host/mcp?k=%s&l=m", "https://host?k=%s", "http://[::1]:80/mcp?k=%s", "https://me:pw@host/mcp?k=%s", "https://host/#k=%s"}
)

func addSeeds(f *testing.F) {
	for _, seed := range [][2]string{{"", ""}, {"p@ss/", "=="}, {"a:", "#b?c"}, {"{", "}"}, {`"`, "'"}} {
		f.Add(seed[0], seed[1])
	}
}

func FuzzURL(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, before, after string) {
		secret := before + canary + after
		hides(t, URL, secret, credentials...)
		hides(t, URL, strings.ReplaceAll(secret, "&", "%26"), queries...)
	})
}

func FuzzText(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, before, after string) {
		secret := before + canary + after
		hides(t, Text, secret, "Authorization: Bearer %s", "X-Api-Key:x%s")
		word := strings.ReplaceAll(secret, " ", "%20")
		hides(t, Text, word, "--api-key=%s", "DATABASE=%s", "serve --token %s --port 80", "me:x%s@tcp(host)/db")
		if !strings.Contains(":"+word, "://") { // -u also takes a URL.
			hides(t, Text, word, "curl -u me:%s")
		}
		hides(t, Text, word, credentials...)
		hides(t, Text, strings.ReplaceAll(word, "&", "%26"), queries...)
	})
}
