# The spec that `make demo` applies to a throwaway home. docs/spec.md has the whole language.
name    = "mcpctl-demo"
clients = ["claude", "codex", "cursor"]

server "github" {
  url     = "https://api.githubcopilot.com/mcp/"
  headers = { Authorization = "Bearer ${env("GITHUB_TOKEN")}" }
}

server "git" {
  command = "uvx"
  args    = ["mcp-server-git"]
}

secret "db" {
  command = ["op", "read", "op://dev/db/password"]
}

server "db" {
  command = "db-mcp"
  env     = { PGPASSWORD = secret.db }
  clients = ["claude", "codex"]

  tools { deny = ["drop_*"] }
}
