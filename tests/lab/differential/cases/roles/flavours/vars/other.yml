flavour_vars_other: 1
