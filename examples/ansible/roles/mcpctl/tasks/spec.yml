- name: Make the spec's folder
  ansible.builtin.file:
    path: "{{ mcpctl_spec_dir }}"
    state: directory
    mode: "0755"

- name: Copy the spec and its lock
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ mcpctl_spec_dir }}/"
    mode: u=rwX,go=rX # X keeps the executable bit that a file has on the host.
    directory_mode: "0755"
  loop: "{{ _mcpctl_sources }}"
  loop_control:
    label: "{{ item | basename }}"

- name: List the spec's files
  ansible.builtin.find:
    paths: "{{ mcpctl_spec_dir }}"
    recurse: true
    hidden: true
  register: _mcpctl_copied

# A plugin's hash covers this bit. "mode: preserve" would also keep a file private.
- name: Match the executable bits to the controller's
  ansible.builtin.file:
    path: "{{ mcpctl_spec_dir }}/{{ item }}"
    mode: "{{ '0644' if item in _are_executable else '0755' }}"
  loop: "{{ (_are_plain | intersect(_want_executable) + _are_executable | intersect(_want_plain)) | sort }}"
  vars:
    _want_executable: "{{ query('ansible.builtin.lines', _mcpctl_find ~ ' -perm -100') }}"
    _want_plain: "{{ query('ansible.builtin.lines', _mcpctl_find ~ ' ! -perm -100') }}"
    _are_executable: "{{ _mcpctl_copied.files | selectattr('xusr') | map(attribute='path') | map('relpath', mcpctl_spec_dir) }}"
    _are_plain: "{{ _mcpctl_copied.files | rejectattr('xusr') | map(attribute='path') | map('relpath', mcpctl_spec_dir) }}"

- name: Remove the parts that the spec no longer has
  ansible.builtin.file:
    path: "{{ mcpctl_spec_dir }}/{{ item }}"
    state: absent
  loop: "{{ _mcpctl_copied.files | map(attribute='path') | map('relpath', mcpctl_spec_dir) | select('match', 'mcp[.]d/[^./][^/]*[.]hcl$') }}"
  when: (mcpctl_spec_src ~ '/' ~ item) is not exists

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
