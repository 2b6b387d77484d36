//! The modules that run on a host.
//!
//! To add one, write its file and add its `mod` line, from which the build script makes the lists
//! below. The file calls [`module!`](crate::module), naming its parameters `Args`, and implements
//! `host::Run` for them under the `host` feature. `slurp.rs` is a small example.

mod alternatives;
mod apt;
mod apt_key;
mod apt_repository;
mod archive;
mod authorized_key;
mod blockinfile;
mod command;
mod container_image;
mod copy;
mod cron;
mod deb822_repository;
mod dnf;
mod dpkg_selections;
mod etcdctl;
mod fetch;
mod file;
mod find;
mod firewall;
mod firewalld;
mod get_url;
mod getent;
mod git;
mod group;
mod hostname;
mod ini_file;
mod iptables;
mod k8s;
mod k8s_info;
mod lineinfile;
mod local_facts;
mod lock;
mod modprobe;
mod mount;
mod package;
mod package_facts;
mod package_info;
mod ping;
mod pip;
mod raw;
mod reboot;
mod replace;
mod rpm_key;
mod script;
mod seboolean;
mod selinux;
mod service;
mod service_facts;
mod service_info;
mod setup;
mod shell;
mod slurp;
mod stat;
mod sysctl;
mod systemd;
mod systemd_service;
mod tempfile;
mod template;
mod timezone;
mod unarchive;
mod uri;
mod user;
mod wait_for;
mod x509_info;
mod x509_key;
mod x509_request;
mod x509_sign;
mod yedit;
mod yum;
mod yum_repository;

pub use self::fetch::SizeLimit;
pub use self::reboot::BOOT_ID_COMMAND;
pub use self::setup::SLOW_FACTS;

macro_rules! list {
    ($($name:ident),*) => {
        pub const SCHEMAS: &[&crate::schema::Module] = &[$(&$name::SCHEMA),*];

        #[cfg(feature = "host")]
        pub(crate) const ENTRIES: crate::host::Entries =
            &[$(($name::SCHEMA.name, crate::host::enter::<$name::Args>)),*];
    };
}

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
