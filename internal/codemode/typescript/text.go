package typescript

import (
	"strings"

	"mcpctl/internal/display"
	"mcpctl/internal/value"
)

// Quote returns a string literal, on one line and with nothing in it that steers a terminal.
func Quote(s string) string { return display.Line(string(value.AppendQuoted(nil, s))) }

// AppendDoc appends a doc comment of anybody's text and a line of tags. Both may be empty.
func AppendDoc(out []byte, margin, text, tags string) []byte {
	var lines []string
	if text = strings.TrimSpace(text); text != "" {
		lines = strings.Split(display.Lines(text), "\n")
	}
	for i, line := range lines {
		// There, tsc would take it for a tag or for a directive such as @ts-expect-error.
		if rest := strings.TrimLeft(line, "/* \u00a0\ufeff"); strings.HasPrefix(strings.TrimSpace(rest), "@") {
			lines[i] = strings.Replace(line, "@", `\@`, 1)
		}
	}
	if tags != "" {
		lines = append(lines, display.Line(tags))
	}
	if len(lines) == 0 {
		return out
	}
	p := printer{out}
	p.write(margin, "/**")
	for _, line := range lines {
		if len(lines) > 1 {
			p.write("\n", margin, " *")
		}
		if line = strings.TrimRight(line, " "); line != "" {
			p.write(" ", strings.ReplaceAll(line, "*/", `*\/`))
		}
	}
	if len(lines) > 1 {
		p.write("\n", margin)
	}
	p.write(" */\n")
	return p.out
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func propertyName(name string) string {
	if name == "" || isDigit(rune(name[0])) || strings.ContainsFunc(name, func(r rune) bool { return !isLetter(r) && !isDigit(r) && r != '_' && r != '$' }) {
		return Quote(name)
	}
	return name
}

// Pascal makes an identifier of the ASCII words in name: "API-get-user" gives "ApiGetUser". It is
// empty if there are none.
func Pascal(name string) string {
	const longest = 80
	var out strings.Builder
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return !isLetter(r) && !isDigit(r) }) {
		if out.Len() == 0 && isDigit(rune(word[0])) {
			out.WriteByte('_')
		}
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		out.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return out.String()[:min(out.Len(), longest)]
}

// Camel is Pascal for a function. A word that a module cannot export one under gets an underscore.
func Camel(name string) string {
	if name = Pascal(name); name == "" {
		return ""
	}
	name = strings.ToLower(name[:1]) + name[1:]
	// A module that exports "then" would be taken for a promise.
	const reserved = " arguments await break case catch class const continue debugger default delete do else enum eval" +
		" export exports extends false finally for function globalThis if implements import in instanceof interface let" +
		" module new null package private protected public require return static super switch then this throw true try" +
		" typeof undefined var void while with yield "
	if strings.Contains(reserved, " "+name+" ") {
		return name + "_"
	}
	return name
}
