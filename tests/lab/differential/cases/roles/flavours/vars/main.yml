flavour_vars_main: 1
