//! Logins in `~/.netrc`.

/// The first entry that is for this host, or is the default.
pub fn login(text: &str, host: &str) -> Option<(String, String)> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(words);
    let mut found = None;
    while let Some(word) = words.next() {
        match (word, &mut found) {
            ("machine" | "default", Some(_)) => break,
            ("machine", _) => found = words.next()?.eq_ignore_ascii_case(host).then_some(("", "")),
            ("default", _) => found = Some(("", "")),
            ("login" | "user", Some((user, _))) => *user = words.next()?,
            ("password", Some((_, password))) => *password = words.next()?,
            ("login" | "user" | "password" | "account", _) => _ = words.next(),
            _ => {}
        }
    }
    found.filter(|(user, _)| !user.is_empty()).map(|(user, password)| (user.into(), password.into()))
}

/// A word in double quotes may hold spaces.
fn words(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = Some(line.trim_start()).filter(|rest| !rest.is_empty())?;
        let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let word;
        (word, line) = quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        Some(word)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_host_has_its_own_login_or_the_default() {
        let text = "# machine b\nmachine a login x password default\nmachine b\n login y\ndefault login z password \"w w\"";
        let found =
            ["a", "B", "c"].map(|host| super::login(text, host).map(|(user, word)| user + ":" + &word));
        assert_eq!(found.map(Option::unwrap), ["x:default", "y:", "z:w w"]);
    }
}
