//! A user, as the host's databases have it.

use std::collections::BTreeSet;

use super::User;
use crate::host::{Context, Result, accounts};

/// The default stands for a user who does not exist yet.
#[derive(Default)]
pub struct Account {
    pub uid: String,
    pub gid: String,
    pub comment: String,
    pub home: String,
    pub shell: String,
    pub groups: BTreeSet<String>,
    /// `None` where the step's user may not read it.
    pub shadow: Option<Shadow>,
}

#[derive(Default, Clone)]
pub struct Shadow {
    pub hash: String,
    /// In days since 1970, or empty for never.
    pub expires: String,
    /// In days: the shortest and longest life of a password, the warning, and the grace after it.
    pub ageing: Vec<String>,
}

impl Account {
    pub fn find(context: &Context, name: &str) -> Option<Self> {
        let [_, _, uid, gid, comment, home, shell] =
            accounts::entry(context, "passwd", name)?.try_into().ok()?;
        let shadow = accounts::entry(context, "shadow", name).and_then(|row| {
            Some(Shadow {
                hash: row.get(1)?.clone(),
                expires: row.get(7)?.clone(),
                ageing: row.get(3..7)?.to_vec(),
            })
        });
        Some(Self { uid, gid, comment, home, shell, groups: accounts::memberships(name), shadow })
    }

    pub fn shadow(&self) -> Result<&Shadow> {
        Ok(self
            .shadow
            .as_ref()
            .ok_or("cannot read the user's entry in /etc/shadow; add `become \"root\"`")?)
    }

    pub fn describe(self, given: User) -> User {
        User {
            uid: self.uid.parse().ok(),
            group: self.gid.parse().ok(),
            groups: Some(self.groups.into_iter().collect()),
            comment: Some(self.comment),
            home: Some(self.home.into()),
            shell: Some(self.shell),
            ..given
        }
    }
}

pub fn check_column(name: &str, value: &str) -> Result<()> {
    if value.contains(|letter: char| letter == ':' || letter.is_control()) {
        return Err(format!("`{name}` cannot hold a colon or a control character").into());
    }
    Ok(())
}
