# With a mistyped folder, every file would seem to have left the spec.
- name: Look for the spec on the controller
  ansible.builtin.assert:
    that: (mcpctl_spec_src ~ '/mcp.hcl') is file
    fail_msg: "mcpctl_spec_src: there is no mcp.hcl in {{ mcpctl_spec_src }}"
    quiet: true

- name: Look for this release
  ansible.builtin.stat:
    path: "{{ _mcpctl_release }}/mcpctl"
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: _mcpctl_installed

- name: Install and apply
  block:
    # In check mode the plan is made with the program and the spec that would be installed.
    - name: Make a scratch folder
      ansible.builtin.tempfile:
        state: directory
        prefix: mcpctl.
      register: _mcpctl_scratch
      when: ansible_check_mode or not _mcpctl_installed.stat.exists
      check_mode: false
      changed_when: false

    - name: Install the program
      ansible.builtin.include_tasks: install.yml
      when: not _mcpctl_installed.stat.exists

    - name: Link the program
      ansible.builtin.file:
        src: "{{ _mcpctl_release }}/mcpctl"
        dest: "{{ _mcpctl_link }}"
        state: link
        follow: false
        force: true

    - name: Lay down the spec
      ansible.builtin.import_tasks: spec.yml

    - name: Apply the spec
      mcpctl:
        executable: "{{ _mcpctl_scratch.path ~ '/mcpctl' if ansible_check_mode and not _mcpctl_installed.stat.exists else _mcpctl_release ~ '/mcpctl' }}"
        link: "{{ _mcpctl_link }}"
        spec: "{{ mcpctl_spec_dir }}/mcp.hcl"
        staged: "{{ _mcpctl_scratch.path ~ '/spec' if ansible_check_mode else omit }}"
        home: "{{ item or omit }}"
        variables: "{{ mcpctl_vars }}"
      loop: "{{ mcpctl_homes or [''] }}"
  always:
    - name: Remove the scratch folder
      ansible.builtin.file:
        path: "{{ _mcpctl_scratch.path }}"
        state: absent
      when: _mcpctl_scratch.path is defined
      check_mode: false
      changed_when: false
      diff: false
