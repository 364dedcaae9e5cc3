package lockfile

import (
	"cmp"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/mask"
	"mcpctl/spec"
)

// BadRequest is an npm, pypi, oci or registry attribute that names no package.
const BadRequest fault.Code = "package_invalid"

// Request is what an npm, pypi, oci or registry attribute asks for.
type Request struct {
	// Name is normalized for PyPI, where it also holds the extras.
	Name string
	// Wanted is a tag or a range in the ecosystem's own syntax. It is empty for PyPI's latest
	// version, and for an image with a digest and no tag.
	Wanted string
	// Image is the digest that an image was asked for by, if any.
	Image Digest
}

// ParseRequest splits an attribute's value. It refuses URLs, paths and aliases, which have no
// version to pin.
func ParseRequest(ecosystem spec.Ecosystem, text string) (Request, error) {
	var request Request
	var ok bool
	example := "NAME"
	switch ecosystem {
	case spec.NPM:
		request, ok = parseNPM(text)
		example = "@scope/name@^1.2"
	case spec.PyPI:
		request, ok = parsePyPI(text)
		example = "name>=1.2"
	case spec.OCI:
		request, ok = parseImage(text)
		example = "registry.example/team/name:1.2"
	case spec.Registry:
		name, wanted, _ := strings.Cut(text, "@")
		namespace, short, _ := strings.Cut(name, "/")
		request, ok = Request{Name: name, Wanted: cmp.Or(wanted, "latest")}, isWord(namespace, ".-") && isWord(short, "._-")
		example = "com.example/name@^1.2"
	}
	if !ok {
		return request, BadRequest.Errorf("%s = %q is not a name with a version, range or tag", ecosystem, mask.Text(text)).
			WithHint("write it like %q; start anything else with command", example)
	}
	return request, nil
}

const rangeMarks = "^~<>=|*.+-_ "

func parseNPM(text string) (Request, bool) {
	name, wanted := text, ""
	if at := strings.LastIndex(text, "@"); at > 0 {
		name, wanted = text[:at], strings.TrimSpace(text[at+1:])
	}
	ok := isWord(name, "._-")
	if scoped, isScoped := strings.CutPrefix(name, "@"); isScoped {
		scope, short, _ := strings.Cut(scoped, "/")
		ok = isWord(scope, "._-") && isWord(strings.TrimLeft(short, "_"), "._-")
	}
	// npm takes these for files.
	isPath := strings.HasPrefix(wanted, ".") || strings.HasSuffix(text, ".tgz") || strings.HasSuffix(text, ".tar") || strings.HasSuffix(text, ".tar.gz")
	return Request{Name: name, Wanted: cmp.Or(wanted, "latest")}, ok && !isPath && madeOf(wanted, rangeMarks)
}

func parsePyPI(text string) (Request, bool) {
	name, wanted := strings.ReplaceAll(text, " ", ""), ""
	if end := strings.IndexAny(name, "@<>=!~"); end >= 0 {
		name, wanted = name[:end], strings.TrimPrefix(name[end:], "@")
	}
	if wanted == "latest" {
		wanted = ""
	} else if wanted != "" && !strings.ContainsAny(wanted[:1], "<>=!~") {
		wanted = "==" + wanted
	}
	name, extras, hasExtras := strings.Cut(name, "[")
	ok := isWord(name, "._-") && madeOf(wanted, "<>=!~*.+,-_")
	for _, suffix := range []string{".whl", ".zip", ".tar.gz"} {
		ok = ok && !strings.HasSuffix(name, suffix)
	}
	name = NormalizePyPI(name)
	if hasExtras {
		list, closed := strings.CutSuffix(extras, "]")
		name, ok = name+"["+extras, ok && closed && isWord(list, "._-,")
	}
	return Request{Name: name, Wanted: wanted}, ok
}

// NormalizePyPI returns the one spelling of a Python package's name (PEP 503).
func NormalizePyPI(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

func parseImage(text string) (Request, bool) {
	name, digest, hasDigest := strings.Cut(text, "@")
	request := Request{Name: name, Image: Digest(digest)}
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		request.Name, request.Wanted = name[:colon], name[colon+1:]
	}
	if !hasDigest {
		request.Wanted = cmp.Or(request.Wanted, "latest")
	}
	ok := (!hasDigest || request.Image.Valid()) && madeOf(request.Wanted, rangeMarks)
	for i, segment := range strings.Split(request.Name, "/") {
		ok = ok && (isWord(segment, "._-") || i == 0 && isWord(segment, ".-:"))
	}
	return request, ok
}

// isWord reports whether s is a letter or digit followed by letters, digits and marks.
func isWord(s, marks string) bool { return s != "" && madeOf(s[:1], "") && madeOf(s, marks) }

func madeOf(s, marks string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}
