# A repository's servers. Commit this file, the clients' files that an apply writes, and .mcpctl/.
scope   = "project"
clients = ["claude", "codex", "cursor", "vscode"]

# Each developer keeps their own token here, out of git.
env_files = [".env"]

server "docs" {
  url = "https://docs.example.com/mcp"
}

server "tracker" {
  url     = "https://tracker.example.com/mcp"
  headers = { X-Api-Key = env("TRACKER_KEY") }

  tools { deny = ["delete_*"] }
}
