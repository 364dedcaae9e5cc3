- name: Make the spec's folder
  ansible.builtin.file:
    path: "{{ mcpctl_spec_dir }}"
    state: directory
    mode: "0755"

- name: Copy the spec and its lock
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ mcpctl_spec_dir }}/"
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ _mcpctl_sources }}"
  loop_control:
    label: "{{ item | basename }}"

- name: List the parts in mcp.d
  ansible.builtin.find:
    paths: "{{ mcpctl_spec_dir }}"
    patterns: "*.hcl"
    recurse: true
    depth: 2
  register: _mcpctl_parts

- name: Remove the parts that the spec no longer has
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ _mcpctl_parts.files | map(attribute='path') | select('search', '/mcp[.]d/[^/]+$') }}"
  when: (mcpctl_spec_src ~ '/mcp.d/' ~ item | basename) is not exists

- name: Stage the spec for the plan
  when: ansible_check_mode
  check_mode: false
  diff: false
  block:
    - name: Let each home's owner into the scratch folder
      ansible.builtin.file:
        path: "{{ _mcpctl_scratch.path }}"
        mode: "0755"
      changed_when: false

    - name: Copy the spec there
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: "{{ _mcpctl_scratch.path }}/spec/"
        mode: "0644"
        directory_mode: "0755"
      loop: "{{ _mcpctl_sources }}"
      loop_control:
        label: "{{ item | basename }}"
      changed_when: false
