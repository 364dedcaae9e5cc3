# Off unless MCPCTL_VAR_work=true, so that one dotfile repository serves every machine.
variable "work" {
  default = false
}

secret "warehouse" {
  keyring = "warehouse-password"
}

server "warehouse" {
  enabled = var.work
  command = "warehouse-mcp"
  env     = { PGPASSWORD = secret.warehouse }

  tools { allow = ["query_*", "describe_*"] }
}
