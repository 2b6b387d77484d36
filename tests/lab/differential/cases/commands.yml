- name: The modules that run programs, and those that wait
  hosts: all
  gather_facts: false
  tasks:
    - name: A command with quotes
      command: printf '%s|\n\n' "two words" * >file
      register: printed
    - name: Its result
      debug:
        msg: "{{ [printed.cmd, printed.rc, printed.stdout, printed.stdout_lines, printed.stderr, printed.start | length, printed.end | length, printed.delta | length] }}"
    - name: A command that reads
      command: {argv: [cat], stdin: text, strip_empty_ends: false}
      register: echoed
    - name: A command that expands variables
      command: {argv: [echo, "$PLACE/${PLACE}", $UNSET, ~/x, a~], expand_argument_vars: true}
      environment: {PLACE: here}
      register: expanded
    - name: A command that creates
      command: touch made-1 chdir=/srv creates=made-*
      register: created
    - name: A missing program
      command: no-such-program
      ignore_errors: true
    - name: A script that fails
      shell: {cmd: 'cat; echo "${BASH_VERSION:+bash}" >&2; exit 3', executable: /bin/bash, stdin: text, stdin_add_newline: false}
      register: broken
      ignore_errors: true
    - name: Their results
      debug: {msg: "{{ [echoed.stdout, expanded.stdout, created.rc, broken.rc, broken.stdout, broken.stderr_lines, broken.cmd] }}"}

    - name: A script of the controller's
      script: report.sh one "two words"
      args: {chdir: /srv}
    - name: A script with an interpreter, which fails
      script: {cmd: report.sh, executable: /bin/bash}
      environment: {STATUS: "4"}
      register: scripted
      ignore_errors: true
    - name: A raw command
      raw: echo $((6 * 7)) | tee /srv/raw
      register: answer
    - name: Ping
      ping: {data: hello}
      register: pinged
    - name: What those gave
      debug: {msg: "{{ [scripted.rc, answer.rc, answer.stdout_lines, pinged.ping] }}"}

    - name: Wait for text
      wait_for: {path: /srv/counted, search_regex: '(?P<count>\d+) (\w+)'}
      register: text
    - name: Wait for a port
      wait_for: {port: 22, search_regex: OpenSSH}
      register: open
    - name: Wait until only the controller is connected
      wait_for: {port: 22, host: 0.0.0.0, state: drained, exclude_hosts: [192.0.2.1], active_connection_states: [ESTABLISHED], timeout: 5}
    - name: Wait in vain
      wait_for: {path: /srv/never, timeout: 1, msg: Not there}
      register: vain
      ignore_errors: true
    - name: What the waits gave
      debug: {msg: "{{ [text.match_groups, text.match_groupdict, text.path, open.port, open.state, vain.msg] }}"}
