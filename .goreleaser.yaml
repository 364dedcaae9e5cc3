# `make dist` runs this.
version: 2
project_name: mcpctl

before:
  hooks:
    - make completions

builds:
  - &program
    id: mcpctl
    main: ./cmd/mcpctl
    binary: mcpctl
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X mcpctl/internal/buildinfo.version=v{{ .Version }} -X mcpctl/internal/buildinfo.commit={{ .FullCommit }}
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: mcpctl-recall
    main: ./cmd/mcpctl-recall
    binary: mcpctl-recall

archives:
  - name_template: "mcpctl_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: { owner: root, group: root, mode: 0755 }
    files:
      - { src: "bin/completions/*", dst: completions, info: &plain_file { owner: root, group: root, mode: 0644 } }
      - { src: "packaging/mcpctl-recall.*", dst: systemd, info: *plain_file }
      - { src: "docs/*.md", dst: docs, info: *plain_file }
      - { src: "*.md", info: *plain_file }

nfpms:
  - &package
    id: mcpctl
    ids: [mcpctl]
    package_name: mcpctl
    description: Keeps the MCP servers of AI clients as one file declares them
    maintainer: The mcpctl authors
    section: utils
    formats: [deb, rpm]
    contents:
      - { src: bin/completions/mcpctl.bash, dst: /usr/share/bash-completion/completions/mcpctl, file_info: *plain_file }
      - { src: bin/completions/mcpctl.fish, dst: /usr/share/fish/vendor_completions.d/mcpctl.fish, file_info: *plain_file }
      - { src: bin/completions/mcpctl.zsh, dst: /usr/share/zsh/vendor-completions/_mcpctl, file_info: *plain_file, packager: deb }
      - { src: bin/completions/mcpctl.zsh, dst: /usr/share/zsh/site-functions/_mcpctl, file_info: *plain_file, packager: rpm }
      - { src: "docs/*.md", dst: /usr/share/doc/mcpctl/docs, file_info: *plain_file }
  - <<: *package
    id: mcpctl-recall
    ids: [mcpctl-recall]
    package_name: mcpctl-recall
    description: A team's memory behind one authenticated MCP link
    contents:
      - { src: packaging/mcpctl-recall.service, dst: /usr/lib/systemd/system/mcpctl-recall.service, file_info: *plain_file }
      - { src: packaging/mcpctl-recall.sysusers, dst: /usr/lib/sysusers.d/mcpctl-recall.conf, file_info: *plain_file }
    scripts:
      postinstall: packaging/postinstall.sh
      preremove: packaging/preremove.sh

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true

release:
  disable: true
