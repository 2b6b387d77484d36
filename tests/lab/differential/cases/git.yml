- name: Git repositories
  hosts: all
  gather_facts: false
  tasks:
    - name: A clone, with its submodule
      git: {repo: /opt/origin, dest: /srv/new/clone}
      register: cloned
    - name: A tag
      git: {repo: file:///opt/origin, dest: /srv/tag, version: v1, umask: "027"}
      register: tagged
    - name: One branch, under another name for the remote, and its archive
      git: {repo: /opt/origin, dest: /srv/topic, version: topic, single_branch: true, remote: up, archive: /srv/topic.tar, archive_prefix: app/}
    - name: A shallow clone
      git: {repo: file:///opt/origin, dest: /srv/shallow, version: main, depth: 1, recursive: false}
    - name: An update
      git: {repo: /opt/origin, dest: /srv/behind, version: main, recursive: false}
      register: updated
    - name: A commit, from another address
      git: {repo: file:///opt/origin, dest: /srv/switched, version: "{{ cloned.after }}", recursive: false}
      register: switched
    - name: No update
      git: {repo: /opt/origin, dest: /srv/held, update: false}
      register: held
    - name: No clone
      git: {repo: /opt/origin, clone: false, update: false, version: topic}
      register: asked
      changed_when: false
    - name: Their results
      debug:
        msg:
          cloned: "{{ [cloned.before, cloned.after, tagged.after] }}"
          updated: "{{ [updated.before, updated.after, switched.remote_url_changed] }}"
          held: "{{ [held.before, held.after, asked.after] }}"
    - name: Over an edit
      git: {repo: /opt/origin, dest: /srv/edited}
      ignore_errors: true
    - name: Over an edit, by force
      git: {repo: /opt/origin, dest: /srv/edited, version: topic, force: true}
    - name: A bare clone
      git: {repo: /opt/origin, dest: /opt/bare, bare: true}
    - name: A missing version
      git: {repo: /opt/origin, dest: /srv/held, version: nothing}
      ignore_errors: true
