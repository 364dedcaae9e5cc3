package main

// runner is a command's flags, and what it does with them.
type runner interface {
	Run(a *app) error
}

type command struct {
	name, group, help string
	new               func() runner
}

func of[T any, P interface {
	*T
	runner
}]() runner {
	return P(new(T))
}

// The groups of commands.
const (
	converge = "Converge:"
	write    = "Write the spec:"
	inspect  = "Inspect:"
	use      = "Use a server:"
)

// commands lists every command, in the order of the help.
func commands() []command {
	return []command{
		{"plan", converge, "Show how the clients differ from the spec.", of[planCommand]},
		{"apply", converge, "Make the clients match the spec.", of[applyCommand]},
		{"destroy", converge, "Remove all that the spec manages.", of[destroyCommand]},
		{"history", converge, "List the past applies.", of[historyCommand]},
		{"rollback", converge, "Undo an apply, entry by entry.", of[rollbackCommand]},
		{"lock", converge, "Pin versions, dependencies and tools in mcp.lock.", of[lockCommand]},

		{"search", write, "Find servers in the MCP Registry.", of[searchCommand]},
		{"init", write, "Write a new mcp.hcl.", of[initCommand]},
		{"import", write, "Take over the servers that the clients already hold.", of[importCommand]},
		{"add", write, "Add a server to the spec.", of[addCommand]},
		{"remove", write, "Remove a server or a plugin from the spec.", of[removeCommand]},
		{"fmt", write, "Lay the spec out in the usual style.", of[fmtCommand]},
		{"validate", write, "Check the spec, without reading any client.", of[validateCommand]},

		{"list", inspect, "List the servers that the clients really hold.", of[listCommand]},
		{"show", inspect, "Show one server in every client that holds it.", of[showCommand]},
		{"doctor", inspect, "Check that each configured server starts and answers.", of[doctorCommand]},
		{"clients", inspect, "List the supported clients and their files.", of[clientsCommand]},
		{"completion", inspect, "Print the completion script for a shell.", of[completionCommand]},
		{"version", inspect, "Print the version.", of[versionCommand]},

		{"run", use, "Start a server, or bridge to one, for a client on stdio.", of[runCommand]},
		{"export", use, "Print a role's servers as a client's config.", of[exportCommand]},
		{"exec", use, "Run an agent with only a role's servers.", of[execCommand]},
		{"tools", use, "List the tools of the spec's servers.", of[toolsCommand]},
		{"call", use, "Call a tool.", of[callCommand]},
		{"login", use, "Sign in to a remote server, for every client.", of[loginCommand]},
		{"logout", use, "Forget a sign-in.", of[logoutCommand]},
	}
}

func findCommand(name string) *command {
	for _, c := range commands() {
		if c.name == name {
			return &c
		}
	}
	return nil
}
