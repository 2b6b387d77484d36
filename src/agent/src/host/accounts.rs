//! Users and groups. A static glibc cannot load NSS modules, so this reads the files and then asks `getent`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::files::remembered;
use super::{Context, Result};

const NAME: usize = 0;
const ID: usize = 2;
const HOME: usize = 5;

pub fn user_name(context: &Context, uid: u32) -> Option<String> {
    look_up(context, "passwd", ID, &uid.to_string(), NAME)
}

pub fn group_name(context: &Context, gid: u32) -> Option<String> {
    look_up(context, "group", ID, &gid.to_string(), NAME)
}

/// The ID of a user given by name or number.
pub fn user_id(context: &Context, user: &str) -> Result<u32> {
    id(context, "passwd", user).ok_or_else(|| format!("the host has no user `{user}`").into())
}

/// The ID of a group given by name or number.
pub fn group_id(context: &Context, group: &str) -> Result<u32> {
    id(context, "group", group).ok_or_else(|| format!("the host has no group `{group}`").into())
}

/// The home directory of this user, or of the step's.
pub fn home(context: &Context, user: Option<&str>) -> Option<String> {
    let own = || look_up(context, "passwd", ID, &rustix::process::geteuid().as_raw().to_string(), HOME);
    let is_set = |home: &String| !home.is_empty();
    match user {
        Some(user) => look_up(context, "passwd", NAME, user, HOME),
        None => context.var("HOME").filter(is_set).or_else(own),
    }
    .filter(is_set)
}

fn id(context: &Context, database: &str, name: &str) -> Option<u32> {
    name.parse().ok().or_else(|| look_up(context, database, NAME, name, ID)?.parse().ok())
}

/// The columns of the entry with this name in `passwd`, `shadow` or `group`.
pub fn entry(context: &Context, database: &str, name: &str) -> Option<Vec<String>> {
    row(context, database, NAME, name).filter(|row| row.first().is_some_and(|found| found == name))
}

/// Whether the host's own file has the name, whatever a directory service has.
pub fn is_local(database: &str, name: &str) -> bool {
    text_of(database).lines().any(|line| line.split(':').next() == Some(name))
}

/// The local groups that list the user as a member.
pub fn memberships(user: &str) -> BTreeSet<String> {
    let lists =
        |row: &Vec<String>| row.get(3).is_some_and(|members| members.split(',').any(|one| one == user));
    text_of("group").lines().map(columns).filter(lists).filter_map(|row| row.into_iter().next()).collect()
}

/// The options of `useradd` and `groupadd` that replace these settings of /etc/login.defs.
pub fn overrides<T: std::fmt::Display>(settings: [(&str, Option<T>); 2]) -> impl Iterator<Item = String> {
    settings.into_iter().filter_map(|(name, value)| Some(format!("--key={name}={}", value?)))
}

/// Refuses what the tools would take for an option or an ID, and what would break the files.
pub fn check_name(kind: &str, name: &str) -> Result<()> {
    let breaks = |letter: char| letter.is_whitespace() || letter.is_control() || ":,/".contains(letter);
    if name.starts_with(['-', '+', '~'])
        || name.contains(breaks)
        || name.bytes().all(|byte| byte.is_ascii_digit())
    {
        return Err(format!("{name:?} cannot be the name of a {kind}").into());
    }
    Ok(())
}

/// The column `wanted` of the first entry whose column `by` is `key`.
fn look_up(context: &Context, database: &str, by: usize, key: &str, wanted: usize) -> Option<String> {
    row(context, database, by, key)?.into_iter().nth(wanted)
}

fn row(context: &Context, database: &str, by: usize, key: &str) -> Option<Vec<String>> {
    let local = text_of(database).lines().find(|line| line.split(':').nth(by) == Some(key)).map(columns);
    if local.is_some() || key.is_empty() || key.starts_with('-') {
        return local;
    }
    let output = context.process("getent").args([database, key]).succeed().ok()?;
    output.stdout.text().lines().next().map(columns)
}

fn text_of(database: &str) -> Arc<str> {
    remembered::text_of(format!("/etc/{database}").as_ref())
}

fn columns(line: &str) -> Vec<String> {
    line.split(':').map(str::to_owned).collect()
}
