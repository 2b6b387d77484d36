- hosts: all
  gather_facts: false
  tasks:
    - name: The newest submodules, with borrowed objects and the repository elsewhere
      git:
        repo: /opt/origin
        dest: /srv/tracked
        track_submodules: true
        force: true
        reference: /opt/origin
        separate_git_dir: /opt/apart
        executable: /opt/git
      # Ansible takes a tracked submodule for an edit, and undoes it in each run.
      changed_when: false
    - name: A ref that is no branch
      git: {repo: /opt/signed, dest: /srv/review, refspec: "+refs/review/*:refs/remotes/origin/review/*", version: origin/review/1}
    - name: Read the fingerprint
      slurp: {src: /opt/fingerprint}
      register: signer
    - name: A signed commit
      git: {repo: /opt/signed, dest: /srv/signed, verify_commit: true, gpg_allowlist: ["{{ signer.content | b64decode | trim }}"]}
    # Both make the clone before they fail, and only rollplay calls that a change.
    - name: A commit that another has signed
      git: {repo: /opt/signed, dest: /opt/other, verify_commit: true, gpg_allowlist: [E6D8B71838BBD415AA6D3586730A658B935E21BE]}
      changed_when: false
      ignore_errors: true
    - name: A commit that is not signed
      git: {repo: /opt/part, dest: /opt/unsigned, verify_commit: true}
      changed_when: false
      ignore_errors: true
    - name: An unknown server
      git: {repo: "root@127.0.0.1:/opt/part", dest: /opt/unknown, key_file: /opt/key, ssh_opts: -o UserKnownHostsFile=/dev/null}
      ignore_errors: true
    - name: A new server
      git: {repo: "root@127.0.0.1:/opt/part", dest: /srv/new, key_file: /opt/key, accept_newhostkey: true, ssh_opts: -o UserKnownHostsFile=/opt/known}
    - name: Any server
      git: {repo: "root@127.0.0.1:/opt/part", dest: /srv/any, key_file: /opt/key, accept_hostkey: true, ssh_opts: -o UserKnownHostsFile=/dev/null}
