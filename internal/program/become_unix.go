//go:build unix

package program

import (
	"os"
	"syscall"
)

func sameName(a, b string) bool { return a == b }

// Become replaces this process with p. It returns only if that fails, and on Windows, with p's
// exit status.
func (p Program) Become() (status int, err error) {
	if p.Dir != "" {
		if err := os.Chdir(p.Dir); err != nil {
			return 0, err
		}
	}
	return 0, syscall.Exec(p.Path, append([]string{p.Path}, p.Args...), p.Env)
}
