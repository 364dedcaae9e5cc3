# One Claude Code plugin for three clients. After a change to ./notes, run `mcpctl lock`.
clients = ["claude", "codex", "opencode"]

plugin "notes" {
  path   = "./notes"
  config = { notebook = "work" }
}

# From a marketplace, this pins a commit and the npm package that the plugin starts:
#   mcpctl add playwright --marketplace anthropics/claude-plugins-official
