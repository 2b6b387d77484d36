//! Users and groups. A static glibc cannot load NSS modules, so this reads the files and then asks `getent`.

use std::fs;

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

/// The column `wanted` of the first entry whose column `by` is `key`.
fn look_up(context: &Context, database: &str, by: usize, key: &str, wanted: usize) -> Option<String> {
    let column = |line: &str, index| line.split(':').nth(index).map(str::to_owned);
    let file = fs::read(format!("/etc/{database}")).unwrap_or_default();
    if let Some(line) =
        String::from_utf8_lossy(&file).lines().find(|line| line.split(':').nth(by) == Some(key))
    {
        return column(line, wanted);
    }
    if key.is_empty() || key.starts_with('-') {
        return None;
    }
    let output = context.process("getent").args([database, key]).succeed().ok()?;
    column(output.stdout.text().lines().next()?, wanted)
}
