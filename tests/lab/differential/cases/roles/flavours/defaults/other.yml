flavour_defaults_other: 1
