use std::collections::BTreeSet;
use std::path::Path;

use super::account::{Account, Shadow, check_column};
use super::{Args, State, User};
use crate::host::{Changes, Context, Done, Result, Run, accounts};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<User>> {
        accounts::check_name("user", &self.name)?;
        let may_exist = !self.local || accounts::is_local("passwd", &self.name);
        let found = may_exist.then(|| Account::find(context, &self.name)).flatten();
        let is_new = found.is_none();
        let mut changes = Changes::to(format!("user {}", self.name));
        changes.note("state", if is_new { State::Absent } else { State::Present }, self.state);
        if self.state == State::Absent {
            if let Some(account) =
                found.as_ref().filter(|account| self.remove && account.home.starts_with('/'))
            {
                crate::host::platform::mounts::require_none_within(account.home.as_ref())?;
            }
            if !is_new && !context.dry {
                let flags = [self.remove.then_some("--remove"), self.force.then_some("--force")];
                context.process("userdel").args(flags.iter().flatten()).arg(&self.name).succeed()?;
            }
            return Ok(changes.done(self.as_given()));
        }

        let before = found.unwrap_or(Account { shadow: Some(Shadow::default()), ..Account::default() });
        let mut options = self.options(context, &before, &mut changes)?;
        let hash = self.new_hash(&before, is_new, &mut changes)?;
        let home = self.home.as_deref().unwrap_or(Path::new(&before.home));
        let moves =
            !is_new && self.move_home && home != Path::new(&before.home) && Path::new(&before.home).exists();
        // Debian gives this home to users who must never have one.
        let lacks_home =
            !is_new && self.create_home && !moves && !home.exists() && home != Path::new("/nonexistent");
        if lacks_home {
            changes.note("home directory", "absent", "present");
        }
        let ageing = self.ageing(&before, &mut changes)?;
        let has_key =
            self.key_file(if moves { Path::new(&before.home) } else { home }).map(|file| file.exists());
        let makes_key = has_key.is_some_and(|has_key| is_new || !has_key || self.force);
        if makes_key {
            if let Some(file) = self.key_file(Path::new(&before.home)).filter(|_| !is_new) {
                super::key::distrust_links(&before, &file)?;
            }
            changes.note("SSH key", if has_key == Some(true) { "(old)" } else { "absent" }, "(new)");
        }
        if context.dry && changes.any() {
            return Ok(Done { result: None, ..changes.done(User::default()) });
        }

        if is_new {
            options.extend(self.options_of_a_new_user(context));
            context.process("useradd").args(options).arg(&self.name).succeed()?;
        } else if !options.is_empty() {
            context
                .process("usermod")
                .args(options)
                .args(moves.then_some("--move-home"))
                .arg(&self.name)
                .succeed()?;
        }
        let after = Account::find(context, &self.name).ok_or("the user is gone again")?;
        let key_file = self.key_file(Path::new(&after.home));
        let finished = self.finish(context, &after, hash, lacks_home).and_then(|()| {
            if !ageing.is_empty() {
                context.process("chage").args(ageing).arg(&self.name).succeed()?;
            }
            // A new user may have been given a home that has a key.
            let unmade = key_file.as_ref().filter(|file| makes_key && (self.force || !file.exists()));
            unmade.map_or(Ok(()), |file| self.make_key(context, &after, file))
        });
        finished.map_err(|failure| failure.changed(true))?;
        Ok(changes.done(after.describe(self.as_given()).with_key(context, key_file)))
    }
}

impl Args {
    /// The part of the result that repeats the arguments.
    fn as_given(&self) -> User {
        let Self { append, create_home, move_home, system, force, remove, .. } = *self;
        let (name, state) = (self.name.clone(), self.state.to_string());
        User { name, state, append, create_home, move_home, system, force, remove, ..User::default() }
    }

    /// What `useradd` and `usermod` both take, for each value that differs.
    fn options(&self, context: &Context, before: &Account, changes: &mut Changes) -> Result<Vec<String>> {
        let gid = self.group.as_ref().map(|group| accounts::group_id(context, group)).transpose()?;
        let groups =
            self.groups.as_ref().map(|listed| self.group_names(context, listed, before)).transpose()?;
        let commas = |groups: &BTreeSet<String>| groups.iter().cloned().collect::<Vec<_>>().join(",");
        let expiry =
            self.expires.map(|at| if at < 0.0 { String::new() } else { (at / 86_400.0).floor().to_string() });
        let expired = if expiry.is_some() { before.shadow()?.expires.clone() } else { String::new() };
        let home = self.home.as_ref().filter(|home| *home != Path::new(&before.home));

        let mut options = Vec::new();
        for (name, option, old, new) in [
            ("uid", "-u", &before.uid, self.uid.map(|uid| uid.to_string())),
            ("group", "-g", &before.gid, gid.map(|gid| gid.to_string())),
            ("groups", "-G", &commas(&before.groups), groups.as_ref().map(commas)),
            ("comment", "-c", &before.comment, self.comment.clone()),
            ("home", "-d", &before.home, home.map(|home| home.display().to_string())),
            ("shell", "-s", &before.shell, self.shell.clone()),
            ("expires", "-e", &expired, expiry),
        ] {
            if let Some(new) = new {
                check_column(name, &new)?;
                if changes.note(name, old, &new) {
                    options.extend([option.to_owned(), new]);
                }
            }
        }
        if let Some(uid) = self.uid.filter(|uid| uid.to_string() != before.uid)
            && let Some(holder) = accounts::user_name(context, uid)
        {
            if !self.non_unique {
                return Err(
                    format!("the user {holder} has the ID {uid}; to share it, set non_unique=true").into()
                );
            }
            options.push("--non-unique".into());
        }
        Ok(options)
    }

    fn group_names(
        &self,
        context: &Context,
        listed: &[String],
        before: &Account,
    ) -> Result<BTreeSet<String>> {
        let mut names = if self.append { before.groups.clone() } else { BTreeSet::new() };
        for group in
            listed.iter().flat_map(|item| item.split(',')).map(str::trim).filter(|name| !name.is_empty())
        {
            let known = match group.parse() {
                Ok(gid) => accounts::group_name(context, gid),
                Err(_) => accounts::entry(context, "group", group).map(|_| group.to_owned()),
            };
            names.insert(known.ok_or_else(|| format!("the host has no group `{group}`"))?);
        }
        Ok(names)
    }

    fn options_of_a_new_user(&self, context: &Context) -> Vec<String> {
        let mut options = vec![if self.create_home { "--create-home" } else { "-M" }.to_owned()];
        options.extend(self.system.then(|| "--system".into()));
        let skeleton = self.skeleton.as_ref().filter(|_| self.create_home);
        options.extend(skeleton.map(|skeleton| format!("--skel={}", skeleton.display())));
        options.extend(accounts::overrides([("UID_MIN", self.uid_min), ("UID_MAX", self.uid_max)]));
        options.extend(self.umask.as_ref().map(|umask| format!("--key=UMASK={umask}")));
        options.extend(self.seuser.as_ref().map(|seuser| format!("--selinux-user={seuser}")));
        // useradd would try to create that group, and fail.
        if self.group.is_none() && accounts::entry(context, "group", &self.name).is_some() {
            options.push(format!("--gid={}", self.name));
        }
        options
    }

    fn finish(
        &self,
        context: &Context,
        user: &Account,
        hash: Option<String>,
        lacks_home: bool,
    ) -> Result<()> {
        if let Some(hash) = hash {
            // On stdin, so that the hash is not in the process list.
            context
                .process("chpasswd")
                .arg("--encrypted")
                .stdin(format!("{}:{hash}\n", self.name))
                .succeed()?;
        }
        if lacks_home {
            // It gets its name last, so that a rerun never finds half a home.
            const SCRIPT: &str = r#"mkdir -p -- "${1%/*}/" && new=$(mktemp -d -- "$1.XXXXXX") &&
                { [ ! -d "$2" ] || cp -R -- "$2/." "$new"; } && chown -R -- "$3" "$new" && mv -T -- "$new" "$1""#;
            let shell = context.process("sh").args(["-c", SCRIPT, "sh", user.home.trim_end_matches('/')]);
            let skeleton = self.skeleton.as_deref().unwrap_or(Path::new("/etc/skel"));
            shell.arg(skeleton).arg(format!("{}:{}", user.uid, user.gid)).succeed()?;
        }
        Ok(())
    }
}
