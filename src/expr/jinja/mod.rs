//! The minijinja environment: filters, tests, functions and template files.
