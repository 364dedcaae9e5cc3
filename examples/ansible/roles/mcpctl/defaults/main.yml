# meta/argument_specs.yml describes these.
mcpctl_prefix: /usr/local
mcpctl_spec_src: "{{ playbook_dir }}/spec"
mcpctl_spec_dir: /etc/mcpctl
mcpctl_spec_files: [mcp.hcl, mcp.lock, mcp.d, .mcpctl]
mcpctl_homes: []
mcpctl_vars: {}
