package oauth

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpctl/internal/host"
	"mcpctl/internal/program"
)

// Browser shows a page. It may return at once, or only when the browser exits.
type Browser func(url string) error

// NoBrowser is the value of $BROWSER that keeps every page closed.
const NoBrowser = "none"

// SystemBrowser opens pages with the commands in $BROWSER, or else the system's opener. It returns
// nil if there is neither. No shell is involved, and the browser gets none of this process's streams.
func SystemBrowser(h host.Host, environ program.Environ) Browser {
	commands := browserCommands(h, environ)
	if len(commands) == 0 {
		return nil
	}
	return func(url string) (err error) {
		for _, command := range commands {
			argv := slices.Clone(command)
			if i := slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "%s") }); i > 0 {
				argv[i] = strings.Replace(argv[i], "%s", url, 1)
			} else {
				argv = append(argv, url)
			}
			var found program.Program
			if found, err = program.Find(h, argv, "", environ); err == nil {
				if err = found.Command(context.Background()).Run(); err == nil {
					return nil
				}
			}
			err = fmt.Errorf("%s: %w", argv[0], err)
		}
		return err
	}
}

func browserCommands(h host.Host, environ program.Environ) (commands [][]string) {
	for _, command := range filepath.SplitList(environ.Get("BROWSER")) {
		if _, err := program.Find(h, []string{command}, "", environ); err == nil {
			commands = append(commands, []string{command}) // Its path may have spaces.
		} else if argv := strings.Fields(command); len(argv) > 0 {
			commands = append(commands, argv)
		}
	}
	switch {
	case environ.Get("BROWSER") == NoBrowser:
		return nil
	case commands != nil:
		return commands
	case h.OS == "darwin":
		return [][]string{{"/usr/bin/open"}}
	case h.OS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler"}}
	case environ.Get("WSL_DISTRO_NAME") != "":
		return [][]string{{"wslview"}, {"rundll32.exe", "url.dll,FileProtocolHandler"}}
	case environ.Get("DISPLAY") != "" || environ.Get("WAYLAND_DISPLAY") != "":
		return [][]string{{"xdg-open"}}
	default:
		return nil
	}
}
