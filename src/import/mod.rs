//! Ansible's playbooks, written again as rollplay's.
#![allow(dead_code, unused_imports)]

mod action;
mod jinja;
