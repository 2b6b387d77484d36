//! The modules that run on a host.
//!
//! To add one, write its file and add its `pub mod` line, from which the build script makes the lists
//! below. The file calls [`module!`](crate::module), naming its parameters `Args`, and implements
//! `host::Run` for them under the `host` feature. [`stat`] is a small example.

pub mod alternatives;
pub mod apt;
pub mod apt_key;
pub mod apt_repository;
pub mod archive;
pub mod authorized_key;
pub mod blockinfile;
pub mod command;
pub mod container_image;
pub mod copy;
pub mod cron;
pub mod deb822_repository;
pub mod dnf;
pub mod dpkg_selections;
pub mod etcdctl;
pub mod fetch;
pub mod file;
pub mod find;
pub mod firewall;
pub mod firewalld;
mod form;
pub mod get_url;
pub mod getent;
pub mod git;
pub mod group;
pub mod hostname;
pub mod ini_file;
pub mod iptables;
pub mod k8s;
pub mod k8s_info;
pub mod lineinfile;
pub mod local_facts;
pub mod lock;
pub mod modprobe;
pub mod mount;
pub mod package;
pub mod package_facts;
pub mod package_info;
pub mod ping;
pub mod pip;
pub mod raw;
pub mod reboot;
pub mod replace;
mod requesting;
pub mod rpm_key;
pub mod script;
pub mod seboolean;
pub mod selinux;
pub mod service;
pub mod service_facts;
pub mod service_info;
pub mod setup;
pub mod shell;
pub mod slurp;
pub mod stat;
pub mod sysctl;
pub mod systemd;
pub mod systemd_service;
pub mod tempfile;
pub mod template;
pub mod timezone;
pub mod unarchive;
pub mod uri;
pub mod user;
pub mod wait_for;
mod writing;
pub mod x509_info;
pub mod x509_key;
pub mod x509_request;
pub mod x509_sign;
pub mod yedit;
pub mod yum;
pub mod yum_repository;

macro_rules! list {
    ($($name:ident),*) => {
        pub const SCHEMAS: &[&crate::schema::Module] = &[$(&$name::SCHEMA),*];

        /// In the order of [`SCHEMAS`].
        #[cfg(feature = "host")]
        pub(crate) const ENTRIES: &[crate::host::Entry] = &[$(crate::host::enter::<$name::Args>),*];
    };
}

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
