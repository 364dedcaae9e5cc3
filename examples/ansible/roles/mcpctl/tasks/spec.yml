- name: Make the spec's folder
  ansible.builtin.file:
    path: "{{ mcpctl_spec_dir }}"
    state: directory
    mode: "0755"

- name: Mirror the spec and its lock
  mcpctl_mirror:
    src: "{{ mcpctl_spec_src }}"
    dest: "{{ mcpctl_spec_dir }}"
    entries: "{{ mcpctl_spec_files }}"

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
      mcpctl_mirror:
        src: "{{ mcpctl_spec_src }}"
        dest: "{{ _mcpctl_scratch.path }}/spec"
        entries: "{{ mcpctl_spec_files }}"
      changed_when: false
