# Two servers as TypeScript functions. Try it with:
#
#   mcpctl lock && mcpctl apply
#   node codemode/scripts/largest.ts

server "files" {
  npm  = "@modelcontextprotocol/server-filesystem@latest"
  args = ["."]

  tools { allow = ["read_*", "list_*", "search_files", "get_file_info"] }
}

server "everything" {
  npm = "@modelcontextprotocol/server-everything@latest"
}

codemode {
  compaction {
    strategy = "persist-to-file"
    tokens   = 12000
  }
}
