- name: The role's variables
  debug: { msg: "{{ query('varnames', '^flavour_') | sort }}" }
