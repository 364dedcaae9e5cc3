# Clients are named, not detected(), so that they are set up before they are installed.
name    = "fleet"
clients = ["claude", "codex", "gemini"]

server "github" {
  url     = "https://api.githubcopilot.com/mcp/"
  headers = { Authorization = "Bearer ${env("GITHUB_TOKEN")}" }
}

# Read when the server starts, so the file need not exist yet.
secret "db" {
  file = "~/.secrets/db"
}

server "db" {
  command = "db-mcp"
  env     = { PGPASSWORD = secret.db }
}
