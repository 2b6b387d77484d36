# Blocks, failures, and keywords that pass to each task.
- name: Rescue
  hosts: all
  gather_facts: false
  tasks:
    - set_fact: step=before
    - block:
        - name: Fail on purpose
          shell: echo broken; exit 3
          register: probe
        - set_fact: step=after
      rescue:
        - name: Look at the failure
          debug: msg="{{ ansible_failed_task.name }} {{ ansible_failed_result.rc }} {{ probe.stdout }} {{ step }}"
      always:
        - name: Clean up
          copy: dest=/srv/cleaned content={{ step }}
    - name: The failed result remains
      debug: msg="{{ probe.rc }} {{ probe is failed }}"
    - ignore_errors: true
      block:
        - name: An ignored failure
          command: "false"
        - name: The block goes on
          debug: msg=yes
    - when: flipped is not defined
      block:
        - set_fact: flipped=true
        - name: The condition is tested again
          debug: msg=never
    - when: false
      block:
        - name: Skipped with its block
          command: "true"
          register: skipped_one
    - name: A skipped block still registers
      debug: msg="{{ skipped_one is skipped }} {{ skipped_one.changed }}"
    - environment: { WORD: outer }
      become: true
      become_user: app
      block:
        - name: Inherit the user and the environment
          shell: echo "$WORD $(id -un)"
          register: inherited
        - name: Opt out
          command: id -un
          become: false
          register: own
    - name: Show both
      debug: msg="{{ inherited.stdout }} {{ own.stdout }}"
    - name: Start a job
      command: echo done
      async: 30
      poll: 0
      register: job
      changed_when: false
    - async_status: jid={{ job.ansible_job_id }}
      register: waited
      until: waited.finished
      retries: 30
      delay: 1
    - name: The job's output
      debug: msg="{{ waited.stdout }}"
