# Each release has its own folder, so that its presence shows that the checksum was verified.
_mcpctl_release: "{{ mcpctl_prefix }}/lib/mcpctl/{{ mcpctl_archive_sha256[:16] }}"
_mcpctl_link: "{{ mcpctl_prefix }}/bin/mcpctl"
_mcpctl_sources: "{{ [mcpctl_spec_src] | product(mcpctl_spec_files) | map('path_join') | select('exists') }}"
# A command for the controller that lists the files to copy, from the spec's folder.
_mcpctl_find: >-
  cd {{ mcpctl_spec_src | realpath | quote }} &&
  find -L {{ _mcpctl_sources | map('relpath', mcpctl_spec_src) | map('quote') | join(' ') }} -type f
