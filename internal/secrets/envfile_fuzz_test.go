package secrets

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func parsed(text string) (map[string]string, error) {
	variables := map[string]string{}
	return variables, parseEnv(".env", text, variables)
}

// A file means the same with other line ends, and after its variables are written out again.
func FuzzEnvFile(f *testing.F) {
	f.Add("# note\nexport A = b c # d\nB='x\ny'\nC=\"\\u00e9\\n\"#e\n")
	f.Add("A={\"a\":1}\nA=#b\n\tB=\n")
	f.Add("A='open\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\r", "")
		want, err := parsed(text)
		if got, other := parsed(strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"); (err == nil) != (other == nil) || !maps.Equal(got, want) {
			t.Fatalf("%q is %q, %v, but with CRLF %q, %v", text, want, err, got, other)
		}
		var again strings.Builder
		for name, value := range want {
			quoted, _ := json.Marshal(value)
			again.WriteString("export " + name + "=" + string(quoted) + "\n")
		}
		if got, err := parsed(again.String()); err != nil || !maps.Equal(got, want) {
			t.Fatalf("%q is %q, %v, want %q", &again, got, err, want)
		}
	})
}

// Each way to write a value gives what the manual says.
func FuzzEnvValue(f *testing.F) {
	for _, seed := range []string{"pa$WORD#1", "a # b\n\tc", `\u00e9\n\"\\`, `C:\me`, "a\\\nb", "a\\\tb"} {
		f.Add(seed)
	}
	bare := regexp.MustCompile(`^[^\s'"]\S*$`)
	piece := regexp.MustCompile(`(?s)\\.|[\n\t"]`)
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) || strings.ContainsAny(value, "\r\x00") {
			return
		}
		check := func(written, want string, valid bool) {
			got, err := parsed("A=" + written + " # note\nB=b")
			if (err == nil) != valid || valid && !maps.Equal(got, map[string]string{"A": want, "B": "b"}) {
				t.Fatalf("A=%s is %q, %v; want %q, valid: %t", written, got, err, want, valid)
			}
		}
		if bare.MatchString(value) {
			check(value, value, true)
		}
		if !strings.Contains(value, "'") {
			check("'"+value+"'", value, true)
		}
		closed := false
		asJSON := piece.ReplaceAllStringFunc(value, func(s string) string {
			closed = closed || s == `"`
			if escape, raw := map[string]string{"\n": `\n`, "\t": `\t`}[s]; raw {
				return escape
			}
			return s
		})
		if !closed {
			var want string
			err := json.Unmarshal([]byte(`"`+asJSON+`"`), &want)
			check(`"`+value+`"`, want, err == nil)
		}
	})
}
