//! A user's password and its ageing.

use super::account::{Account, check_column};
use super::{Args, Update};
use crate::host::{Changes, Result};

impl Args {
    /// The password column, if it is to change. A new password does not lift a lock by itself.
    pub(super) fn new_hash(
        &self,
        before: &Account,
        is_new: bool,
        changes: &mut Changes,
    ) -> Result<Option<String>> {
        let given = self.password.as_ref().filter(|_| is_new || self.update_password == Update::Always);
        if given.is_none() && self.password_lock.is_none() {
            return Ok(None);
        }
        let old = if is_new { "!" } else { &before.shadow()?.hash };
        let wanted = given.map_or(old, |given| &given.0);
        check_column("password", wanted)?;
        if given.is_some() && !wanted.starts_with(['$', '!', '*']) {
            return Err("`password` takes a hash, not the password; `openssl passwd -6` makes one".into());
        }
        let (old_bare, bare) = (old.trim_start_matches('!'), wanted.trim_start_matches('!'));
        let was_locked = old.starts_with('!');
        let stays_locked = was_locked && old_bare.starts_with('$') || wanted.starts_with('!');
        // Unlocking an empty hash would let anyone in.
        let locked = self.password_lock.unwrap_or(stays_locked) || bare.is_empty();
        let differs = old_bare != bare && changes.note("password", "(old)", "(new)");
        let flips = changes.note("password_lock", was_locked, locked);
        Ok((differs || flips).then(|| format!("{}{bare}", if locked { "!" } else { "" })))
    }

    /// The options of `chage`, for each value that differs.
    pub(super) fn ageing(&self, before: &Account, changes: &mut Changes) -> Result<Vec<String>> {
        let settings = [
            ("mindays", self.password_expire_min),
            ("maxdays", self.password_expire_max),
            ("warndays", self.password_expire_warn),
            ("inactive", self.password_expire_account_disable),
        ];
        let mut options = Vec::new();
        for (index, (name, days)) in settings.into_iter().enumerate() {
            let Some(days) = days else { continue };
            // A new user starts with the host's defaults, whatever they are.
            let old =
                before.shadow()?.ageing.get(index).map_or("", |old| if old.is_empty() { "-1" } else { old });
            options
                .extend(changes.note(name, old, days.max(-1)).then(|| format!("--{name}={}", days.max(-1))));
        }
        Ok(options)
    }
}
