argument_specs:
  main:
    short_description: Install mcpctl and apply a spec
    options:
      mcpctl_archive_url:
        description: Where the host downloads mcpctl's archive.
        required: true
      mcpctl_archive_sha256:
        description: The archive's checksum.
        required: true
      mcpctl_prefix:
        description: The program goes in lib/mcpctl below this, with a link in bin.
      mcpctl_spec_src:
        description: The spec's folder on the controller.
      mcpctl_spec_dir:
        description: The spec's folder on the host. Every user can read it.
      mcpctl_spec_files:
        description: The files and folders in the spec's folder that are made equal to the controller's.
        type: list
        elements: str
      mcpctl_homes:
        description: The homes to apply in. With none, the spec is applied once, which suits the system scope.
        type: list
        elements: str
      mcpctl_vars:
        description: Values for the spec's variables.
        type: dict
