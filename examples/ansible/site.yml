# ansible-playbook -i inventory.example.yml site.yml --check --diff
- name: Give every workstation its MCP servers
  hosts: workstations
  gather_facts: false
  roles:
    - role: mcpctl
