# mcpctl exec --role reviewer -- claude -p "Review the last commit"
# mcpctl exec --role reviewer -- node agent.mjs

gateway "corp" {
  url   = "https://mcp.corp.example"
  token = env("MCP_GATEWAY_TOKEN")
}

server "linear" { gateway = "corp" }

server "wiki" {
  gateway = "corp"
  path    = "v2/wiki"
}

server "docs" { url = "https://docs.example/mcp" }

role "reviewer" { servers = ["linear", "docs"] }
role "writer" { servers = ["wiki", "docs"] }
