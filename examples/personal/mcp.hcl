# One person's servers, for ~/.config/mcpctl. The files in mcp.d are part of this spec.
name    = "personal"
clients = ["claude", "codex", "gemini", "cursor", "vscode"]

server "github" {
  url     = "https://api.githubcopilot.com/mcp/"
  headers = { Authorization = "Bearer ${env("GITHUB_TOKEN")}" }
}

server "git" {
  command = "uvx"
  args    = ["mcp-server-git", "--repository", "${path.home}/src/notes"]
  timeout = "30s"

  override "codex" {
    extra = { startup_timeout_sec = 60 }
  }
}
