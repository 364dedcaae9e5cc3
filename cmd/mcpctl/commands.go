package main

// runner is a command's flags, and what it does with them.
type runner interface {
	// run is not exported, as kong would reflect on a Run method, which takes 5% of a start.
	run(a *app) error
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
	groupConverge = "Converge:"
	groupWrite    = "Write the spec:"
	groupInspect  = "Inspect:"
	groupUse      = "Use a server:"
)

// commands lists every command, in the order of the help.
func commands() []command {
	return []command{
		{"plan", groupConverge, "Show how the clients differ from the spec.", of[planCommand]},
		{"apply", groupConverge, "Make the clients match the spec.", of[applyCommand]},
		{"destroy", groupConverge, "Remove all that the spec manages.", of[destroyCommand]},
		{"history", groupConverge, "List the past applies.", of[historyCommand]},
		{"rollback", groupConverge, "Undo an apply, entry by entry.", of[rollbackCommand]},
		{"lock", groupConverge, "Pin versions, dependencies and tools in mcp.lock.", of[lockCommand]},

		{"search", groupWrite, "Find servers in the MCP Registry.", of[searchCommand]},
		{"init", groupWrite, "Write a new mcp.hcl.", of[initCommand]},
		{"import", groupWrite, "Take over the servers that the clients already hold.", of[importCommand]},
		{"add", groupWrite, "Add a server to the spec.", of[addCommand]},
		{"remove", groupWrite, "Remove a server or a plugin from the spec.", of[removeCommand]},
		{"fmt", groupWrite, "Lay the spec out in the usual style.", of[fmtCommand]},
		{"validate", groupWrite, "Check the spec, without reading any client.", of[validateCommand]},

		{"list", groupInspect, "List the servers that the clients really hold.", of[listCommand]},
		{"show", groupInspect, "Show one server in every client that holds it.", of[showCommand]},
		{"doctor", groupInspect, "Check that each configured server starts and answers.", of[doctorCommand]},
		{"clients", groupInspect, "List the supported clients and their files.", of[clientsCommand]},
		{"completion", groupInspect, "Print the completion script for a shell.", of[completionCommand]},
		{"version", groupInspect, "Print the version.", of[versionCommand]},

		{"run", groupUse, "Start a server, or bridge to one, for a client on stdio.", of[runCommand]},
		{"export", groupUse, "Print a role's servers as a client's config.", of[exportCommand]},
		{"exec", groupUse, "Run an agent with only a role's servers.", of[execCommand]},
		{"tools", groupUse, "List the tools of the spec's servers.", of[toolsCommand]},
		{"call", groupUse, "Call a tool.", of[callCommand]},
		{"login", groupUse, "Sign in to a remote server, for every client.", of[loginCommand]},
		{"logout", groupUse, "Forget a sign-in.", of[logoutCommand]},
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
