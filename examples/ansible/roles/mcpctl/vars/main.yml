# Each release has its own folder, so that its presence shows that the checksum was verified.
_mcpctl_release: "{{ mcpctl_prefix }}/lib/mcpctl/{{ mcpctl_archive_sha256[:16] }}"
_mcpctl_link: "{{ mcpctl_prefix }}/bin/mcpctl"
