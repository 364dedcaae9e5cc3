package providers

import (
	"slices"
	"strconv"
	"strings"

	"mcpctl/internal/value"
	"mcpctl/spec"
)

// CLI is a client's own command for adding and removing servers, which driver = "cli" runs.
type CLI struct {
	Program string
	// Projects is set if it can write a project's file as well as the user's.
	Projects bool
	// Keys lists all that Add can say. Nil means any entry.
	Keys []string
	// Add returns the call that writes a new entry. Its error is an Inexpressible.
	Add func(name string, scope spec.Scope, entry value.Value) (Call, error)
	// Remove is nil if there is no such command.
	Remove func(name string, scope spec.Scope) Call

	// SignsOut is set if Remove also deletes a remote server's sign-in.
	SignsOut bool
	// DropsComments is set if it rewrites its file without them.
	DropsComments bool
	// Lingers is set if Add may wait for a sign-in after it has saved. It must save in one step.
	Lingers bool
	// Variables are passed on to it.
	Variables []string
	// Bookkeeping matches the keys outside the servers that the client changes whenever it runs.
	Bookkeeping Names
	// Defaults lists, as key=value, the settings that it leaves out when it saves them.
	Defaults []string
}

// Call is one run of a CLI.
type Call struct {
	Args []string
	// Answers is its whole input.
	Answers string
}

// CLI returns the client's command, or nil if mcpctl cannot drive it.
func (p *Provider) CLI() *CLI {
	switch p {
	case &claude:
		return &claudeCLI
	case &codex:
		return &codexCLI
	case &gemini:
		return &geminiCLI
	case &openclaw:
		return &openclawCLI
	case &vscode:
		return &vscodeCLI
	case &hermes:
		return &hermesCLI
	default:
		return nil
	}
}

// AddCall is Add for an entry that may have keys the command cannot say.
func (c *CLI) AddCall(name string, scope spec.Scope, entry value.Map) (Call, error) {
	for _, field := range entry {
		if c.Keys != nil && !slices.Contains(c.Keys, field.Key) {
			return Call{}, Inexpressible("it has no option for " + field.Key)
		}
	}
	return c.Add(name, scope, entry.Value())
}

var claudeCLI = CLI{
	Program: "claude", Projects: true, SignsOut: true,
	Add: func(name string, scope spec.Scope, entry value.Value) (Call, error) {
		return Call{Args: []string{"mcp", "add-json", "--scope", string(scope), name, string(entry.AppendJSON(nil))}}, nil
	},
	Remove: removeInScope,
	// A session that is open meanwhile writes these too.
	Bookkeeping: Names{"*CACHE*", "*COUNT", "HASTRUST*", "*MIGRATION*", "LAST*", "NUMSTARTUPS", "TIPSHISTORY", "*USAGE", "USERID"},
	Defaults: []string{
		"autoCompactEnabled=true", "diffTool=auto", "editorMode=normal", "preferredNotifChannel=auto", "theme=dark",
		"todoFeatureEnabled=true", "verbose=false",
	},
}

func removeInScope(name string, scope spec.Scope) Call {
	return Call{Args: []string{"mcp", "remove", "--scope", string(scope), name}}
}

var codexCLI = CLI{
	Program: "codex", Lingers: true,
	Keys: []string{"command", "args", "env", "url", "bearer_token_env_var"},
	Add: func(name string, _ spec.Scope, entry value.Value) (Call, error) {
		args := []string{"mcp", "add", name}
		if url := entry.At("url").Text; url == "" {
			args = slices.Concat(args, eachPair("--env", entry.At("env"), "="), []string{"--", entry.At("command").Text}, texts(entry.At("args")))
		} else if args = append(args, "--url", url); !entry.At("bearer_token_env_var").IsEmpty() {
			args = append(args, "--bearer-token-env-var", entry.At("bearer_token_env_var").Text)
		}
		return Call{Args: args}, nil
	},
	Remove: func(name string, _ spec.Scope) Call { return Call{Args: []string{"mcp", "remove", name}} },
}

var geminiCLI = CLI{
	Program: "gemini", Projects: true, Variables: []string{"GEMINI_CLI_TRUST_WORKSPACE"},
	Keys:   []string{"command", "args", "env", "type", "url", "headers", "timeout", "includeTools", "excludeTools"},
	Add:    addToGemini,
	Remove: removeInScope,
}

func addToGemini(name string, scope spec.Scope, entry value.Value) (Call, error) {
	args := slices.Concat([]string{"mcp", "add", "--scope", string(scope), name, entry.At("command").Text + entry.At("url").Text},
		eachPair("--env", entry.At("env"), "="), eachPair("--header", entry.At("headers"), ": "))
	for _, option := range [][2]string{{"--transport", "type"}, {"--timeout", "timeout"}, {"--include-tools", "includeTools"}, {"--exclude-tools", "excludeTools"}} {
		if v := entry.At(option[1]); v.Kind == value.KindList {
			args = slices.Concat(args, option[:1], texts(v))
		} else if !v.IsEmpty() {
			args = append(args, option[0], v.Text)
		}
	}
	own := texts(entry.At("args"))
	if slices.ContainsFunc(own, isOddNumber) {
		return Call{}, Inexpressible("it would respell an argument that looks like a number")
	}
	for _, field := range entry.At("env").Fields {
		if field.Value.Text == "" || strings.Contains(field.Value.Text, "=") {
			return Call{}, Inexpressible("it would drop the value of " + field.Key + ", or cut it at an equals sign")
		}
	}
	return Call{Args: slices.Concat(args, []string{"--"}, own)}, nil
}

// isOddNumber reports whether JavaScript reads arg as a number that it writes differently, such
// as 1.10 or 0x10. One like 007 is left as text.
func isOddNumber(arg string) bool {
	if digits, isHex := strings.CutPrefix(arg, "0x"); isHex {
		_, err := strconv.ParseUint(digits, 16, 64)
		return err == nil
	}
	number, err := strconv.ParseFloat(arg, 64)
	padded := len(arg) > 1 && arg[0] == '0' && arg[1] != '.'
	return err == nil && !padded && strings.ContainsAny(arg, "0123456789") && strconv.FormatFloat(number, 'f', -1, 64) != arg
}

var openclawCLI = CLI{
	Program: "openclaw", SignsOut: true, DropsComments: true, Bookkeeping: Names{"META"},
	Add: func(name string, _ spec.Scope, entry value.Value) (Call, error) {
		return Call{Args: []string{"mcp", "set", name, string(entry.AppendJSON(nil))}}, nil
	},
	Remove: func(name string, _ spec.Scope) Call { return Call{Args: []string{"mcp", "unset", name}} },
}

var vscodeCLI = CLI{
	Program: "code", DropsComments: true,
	Add: func(name string, _ spec.Scope, entry value.Value) (Call, error) {
		named := value.Map{{Key: "name", Value: value.String(name)}}.Overlay(entry.Fields)
		return Call{Args: []string{"--add-mcp", string(named.Value().AppendJSON(nil))}}, nil
	},
}

var hermesCLI = CLI{
	Program: "hermes", SignsOut: true, Bookkeeping: Names{"_CONFIG_VERSION"},
	Keys: []string{"command", "args", "env", "url"},
	Add: func(name string, _ spec.Scope, entry value.Value) (Call, error) {
		if url := entry.At("url").Text; url != "" {
			// It asks whether the server needs a token, and then whether to enable all its tools.
			return Call{[]string{"mcp", "add", name, "--url", url}, "n\ny\n"}, nil
		}
		args := []string{"mcp", "add", name, "--command", entry.At("command").Text}
		if env := pairs(entry.At("env"), "="); len(env) > 0 {
			args = slices.Concat(args, []string{"--env"}, env)
		}
		if own := texts(entry.At("args")); len(own) > 0 {
			args = slices.Concat(args, []string{"--args"}, own)
		}
		return Call{args, "y\n"}, nil
	},
	Remove: func(name string, _ spec.Scope) Call { return Call{[]string{"mcp", "remove", name}, "y\n"} },
}

// pairs joins each key of a map to its value.
func pairs(m value.Value, separator string) []string {
	joined := make([]string, len(m.Fields))
	for i, field := range m.Fields {
		joined[i] = field.Key + separator + field.Value.Text
	}
	return joined
}

// eachPair gives an option once for each key of a map.
func eachPair(option string, m value.Value, separator string) []string {
	var args []string
	for _, pair := range pairs(m, separator) {
		args = append(args, option, pair)
	}
	return args
}
