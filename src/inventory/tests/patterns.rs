use super::{Inventory, Pattern, load, select};

fn sample() -> Inventory {
    load("fe80::1\n[web]\nw[1:4]\n[db]\nd1\nw2\n[staging]\nw2\nw3\n[empty]")
}

#[test]
fn patterns_select_in_order() {
    let inventory = sample();
    for (pattern, hosts) in [
        ("*", "fe80::1 w1 w2 w3 w4 d1"),
        ("db:web", "d1 w2 w1 w3 w4"),
        ("db, w4,", "d1 w2 w4"),
        ("db w4", "d1 w2 w4"),
        ("!db:&staging:web", "w3"),
        ("!web", "fe80::1 d1"),
        ("&db", "w2 d1"),
        ("web[0]", "w1"),
        ("web[-1]:db[0]", "w4 d1"),
        ("web[1:2]", "w2 w3"),
        ("web[1-2]", "w2 w3"),
        ("web[2:]", "w3 w4"),
        ("web[2:99]", "w3 w4"),
        ("db[2:]", ""),
        ("web:!web[0]", "w2 w3 w4"),
        ("d*", "d1 w2"),
        ("w?[1]", "w2"),
        ("[dw]1", "w1 d1"),
        ("~(w|d)[13]", "w1 w3 d1"),
        ("~sta", "w2 w3"),
        ("fe80::1", "fe80::1"),
        ("ungrouped,!fe80::1", ""),
        ("empty", ""),
        ("localhost,d1", "localhost d1"),
        ("all:&localhost", ""),
    ] {
        assert_eq!(select(&inventory, pattern), hosts, "{pattern}");
    }
}

#[test]
fn forms_that_ansible_fails_on_mean_what_they_say() {
    let inventory = sample();
    for (pattern, hosts) in [
        ("web[:1]", "w1 w2"),
        ("web[-2:]", "w3 w4"),
        ("empty[0]", ""),
        ("~(?:w)\\d{1,2}$:!db,d1", "w1 w3 w4"),
    ] {
        assert_eq!(select(&inventory, pattern), hosts, "{pattern}");
    }
}

#[test]
fn a_term_that_names_nothing_is_an_error() {
    let inventory = sample();
    for (pattern, words) in [
        ("wbe", "did you mean `web`?"),
        ("web:!stagin", "did you mean `staging`?"),
        ("web:&nothing", "its groups are all, ungrouped, web, db, staging, empty"),
        ("x*", "matches `x*`"),
        ("~1", "matches `~1`"),
        ("web[4]", "the last is `web[3]`"),
        ("web[-5]", "the last is `web[3]`"),
        ("web[2:1]", "ends before it starts"),
        ("web[0", "not a valid host pattern"),
        ("~(", "not a valid regular expression"),
        ("web:! db", "must follow `!`"),
        (" , ", "is empty"),
    ] {
        let error =
            Pattern::parse(pattern).and_then(|pattern| inventory.select(&pattern)).expect_err(pattern);
        assert!(error.render(false).contains(words), "{}", error.render(false));
    }
}

#[test]
fn a_limit_may_come_from_a_file_but_not_an_empty_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let limit = format!("@{}", file.path().display());
    assert!(Pattern::parse_limit(&limit).unwrap_err().message.ends_with("names no hosts"));
    std::fs::write(&file, "\u{feff}w4\r\n\r\n# failed\r\ndb").unwrap();
    let pattern = Pattern::parse_limit(&format!("{limit},!w2")).unwrap();
    assert_eq!(sample().select(&pattern).unwrap().join(" "), "w4 d1");
}
