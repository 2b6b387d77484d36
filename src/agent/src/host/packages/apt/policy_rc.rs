//! A temporary `/usr/sbin/policy-rc.d`, which tells packages whether they may start or stop services.
//!
//! Each step on disk is atomic, so the next run can finish the job wherever the agent was killed.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::host::packages::lock;
use crate::host::{OrFail, Result, platform};

const DIRECTORY: &str = "/usr/sbin";
const POLICY: &str = "policy-rc.d";
const SAVED: &str = "policy-rc.d.rollplay-saved";
const DRAFT: &str = "policy-rc.d.rollplay-draft";
const HEADER: &str = "#!/bin/sh\n# Temporary: rollplay removes this file when its package step ends.\n";

pub struct PolicyRc {
    directory: PathBuf,
    /// Tells other runs that the policy is in use, not abandoned. It ends with the agent.
    _lock: File,
}

impl PolicyRc {
    pub fn impose(status: u8) -> Result<Self> {
        Self::impose_in(Path::new(DIRECTORY), status)
    }

    /// Lifts a policy that a killed run left.
    pub fn recover() -> Result<()> {
        Self::recover_in(Path::new(DIRECTORY))
    }

    pub fn lift(self) -> Result<()> {
        self.restore()
    }

    fn impose_in(directory: &Path, status: u8) -> Result<Self> {
        let [policy, saved, draft] = [POLICY, SAVED, DRAFT].map(|name| directory.join(name));
        let busy = || format!("{} on {}, which another package step holds", lock::HELD, policy.display());
        let held = Self::lock(directory)?.ok_or_else(busy)?;
        held.restore()?;
        if policy.symlink_metadata().is_ok() {
            fs::hard_link(&policy, &saved).or_cannot("save", &policy)?;
        }
        fs::write(&draft, format!("{HEADER}exit {status}\n"))
            .and_then(|()| fs::set_permissions(&draft, Permissions::from_mode(0o755)))
            .and_then(|()| File::open(&draft)?.sync_all())
            .and_then(|()| fs::rename(&draft, &policy))
            .or_cannot("write", &policy)?;
        Ok(held)
    }

    fn recover_in(directory: &Path) -> Result<()> {
        Self::lock(directory)?.map_or(Ok(()), Self::lift)
    }

    fn lock(directory: &Path) -> Result<Option<Self>> {
        let lock = File::open(directory).or_cannot("open", directory)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => {
                locked.or_cannot("lock", directory)?;
                Ok(Some(Self { directory: directory.to_owned(), _lock: lock }))
            }
        }
    }

    fn restore(&self) -> Result<()> {
        let [policy, saved, draft] = [POLICY, SAVED, DRAFT].map(|name| self.directory.join(name));
        // A policy that someone has written since is newer than the saved one, and stays.
        if platform::read(&policy).starts_with(HEADER) {
            match fs::rename(&saved, &policy) {
                Err(error) if error.kind() == ErrorKind::NotFound => fs::remove_file(&policy),
                renamed => renamed,
            }
            .or_cannot("restore", &policy)?;
        }
        let mut remains = [saved, draft].into_iter().filter(|path| path.symlink_metadata().is_ok());
        remains.try_for_each(|path| fs::remove_file(&path).or_cannot("remove", &path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(directory: &Path) -> Vec<String> {
        fs::read_dir(directory)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }

    /// Leaves what a killed agent would. A process that another test is starting may share the descriptor.
    fn abandon(policy: PolicyRc) {
        let PolicyRc { _lock: lock, .. } = policy;
        lock.unlock().unwrap();
    }

    #[test]
    fn a_policy_in_use_is_neither_recovered_nor_replaced() {
        let root = tempfile::tempdir().unwrap();
        let policy = PolicyRc::impose_in(root.path(), 101).unwrap();
        PolicyRc::recover_in(root.path()).unwrap();
        let refusal = PolicyRc::impose_in(root.path(), 0).err().unwrap();
        assert!(lock::is_busy(&refusal));
        assert!(platform::read(root.path().join(POLICY)).ends_with("exit 101"));
        policy.lift().unwrap();
        assert_eq!(names(root.path()), [""; 0]);
    }

    #[test]
    fn the_hosts_link_survives_two_killed_runs() {
        let root = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("/etc/alternatives/none", root.path().join(POLICY)).unwrap();
        abandon(PolicyRc::impose_in(root.path(), 101).unwrap());
        abandon(PolicyRc::impose_in(root.path(), 101).unwrap());
        PolicyRc::recover_in(root.path()).unwrap();
        assert_eq!(fs::read_link(root.path().join(POLICY)).unwrap(), Path::new("/etc/alternatives/none"));
        assert_eq!(names(root.path()), [POLICY]);
    }

    #[test]
    fn a_policy_written_meanwhile_stays() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(POLICY);
        fs::write(&path, "old").unwrap();
        let policy = PolicyRc::impose_in(root.path(), 101).unwrap();
        fs::write(&path, "new").unwrap();
        policy.lift().unwrap();
        assert_eq!((platform::read(&path), names(root.path())), ("new".to_owned(), vec![POLICY.to_owned()]));
    }
}
