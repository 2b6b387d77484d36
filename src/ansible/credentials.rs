/// Whether a parameter's name says that it holds a password or the like. Ansible's documentation does not tell.
pub fn is_credential(name: &str) -> bool {
    const LAST_WORDS: [&str; 9] =
        ["pass", "passwd", "password", "passphrase", "pwd", "secret", "token", "apikey", "pw"];
    const ENDINGS: [&str; 6] =
        ["api_key", "secret_key", "secret_id", "key_content", "privatekey_content", "password_hash"];
    // These take a word that says when, or whether.
    const VERBS: [&str; 6] = ["update", "no", "use", "force", "generate", "show"];
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name.split(['_', '-']).collect();
    let is_switch = words.len() > 1 && words.first().is_some_and(|word| VERBS.contains(word));
    let ends_so = words.last().is_some_and(|word| LAST_WORDS.contains(word))
        || ENDINGS.iter().any(|ending| name.ends_with(ending));
    ends_so && !is_switch
}
