workstations:
  vars:
    ansible_become: true
    # An archive from `make dist` on a server of yours, and its line in checksums.txt.
    mcpctl_archive_url: https://files.example.com/mcpctl_1.0.0_linux_amd64.tar.gz
    mcpctl_archive_sha256: "0000000000000000000000000000000000000000000000000000000000000000"
  hosts:
    laptop.example.com:
      mcpctl_homes: ["~dev"]
    shared.example.com:
      mcpctl_homes: ["~dev", /srv/ci]
