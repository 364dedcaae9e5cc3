- name: Fetch the program into the scratch folder
  check_mode: false
  diff: false
  block:
    - name: Download the archive
      ansible.builtin.get_url:
        url: "{{ mcpctl_archive_url }}"
        checksum: "sha256:{{ mcpctl_archive_sha256 }}"
        dest: "{{ _mcpctl_scratch.path }}/archive.tar.gz"
        mode: "0600"
      changed_when: false

    # The unarchive module needs GNU tar, which macOS lacks.
    - name: Unpack it
      ansible.builtin.command:
        argv: [tar, -xzof, archive.tar.gz, mcpctl]
        chdir: "{{ _mcpctl_scratch.path }}"
      changed_when: false

- name: Make the program's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: a+rx
  loop: ["{{ _mcpctl_release }}", "{{ _mcpctl_link | dirname }}"]

- name: Copy the program
  ansible.builtin.copy:
    remote_src: true
    src: "{{ _mcpctl_scratch.path }}/mcpctl"
    dest: "{{ _mcpctl_release }}/mcpctl"
    mode: "0755"
  when: not ansible_check_mode
