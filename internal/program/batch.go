package program

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const commandLineVariable = "MCPCTL_COMMAND_LINE"

// withExtension finds the file that Windows would run for path. A name without an extension
// is never it: beside npx.cmd lies a shell script named npx.
func withExtension(path string, env Environ) (string, error) {
	extensions := strings.Split(strings.ToLower(cmp.Or(env.Get("PATHEXT"), ".com;.exe;.bat;.cmd")), ";")
	if slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		extensions = []string{""}
	}
	for _, extension := range extensions {
		if info, err := os.Stat(path + extension); err == nil && !info.IsDir() {
			return path + extension, nil
		}
	}
	return "", fs.ErrNotExist
}

// throughCmd runs a batch file, such as an npm shim, so that its arguments stay text. The line
// travels in a variable, because cmd.exe expands that once and so leaves each % in it alone;
// the quotes disarm its other special characters.
func throughCmd(p Program) (Program, error) {
	words := []string{`"` + p.Path + `"`}
	for _, arg := range p.Args {
		if strings.ContainsAny(arg, "\r\n") {
			return Program{}, errors.New("a batch file cannot take an argument with a line break")
		}
		words = append(words, quoteForBatch(arg))
	}
	return Program{
		Path: cmp.Or(p.Env.Get("SystemRoot"), os.Getenv("SystemRoot"), `C:\Windows`) + `\System32\cmd.exe`,
		Args: []string{"/d", "/v:off", "/c", "%" + commandLineVariable + "%"},
		Env:  p.Env.With(commandLineVariable, strings.Join(words, " ")),
	}, nil
}

// quoteForBatch doubles each quote, which keeps cmd.exe inside the quoted text, and each
// backslash before a quote, which the program's C runtime halves again.
func quoteForBatch(arg string) string {
	pieces := strings.Split(arg, `"`)
	for i, piece := range pieces {
		pieces[i] += piece[len(strings.TrimRight(piece, `\`)):]
	}
	return `"` + strings.Join(pieces, `""`) + `"`
}
