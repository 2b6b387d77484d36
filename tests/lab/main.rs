//! Tests against real hosts. They need root; see docs/develop/testing.md.

pub mod differential;
pub mod harness;

mod accounts;
mod ansible_modules;
mod certificates;
mod checkouts;
mod containers;
mod converge;
mod day_two;
mod etcdctl;
mod facts;
mod faults;
mod filters;
mod firewall;
mod fixture;
mod install;
mod interchange;
mod kinds;
mod kubernetes;
mod logins;
mod packages;
mod reboot;
mod recovery;
mod selinux;
mod services;
mod ssh;
mod stop;
mod system;
mod upgrade;
mod wait_for_connection;
