flavour_defaults_main: 1
