use std::fmt::Write;
use std::path::PathBuf;

use super::{RULES, Rule, diagnose};
use crate::diag::{Diagnostic, Severity, Source};
use crate::expr::Directory;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/lint/cases");

const INTRODUCTION: &str = "# Rules\n\n\
    The warnings of `rollplay check`, generated from the rules' own files; `rollplay doc RULE` prints one entry. \
    [check.md](check.md#warnings) says how to allow one.\n\n\
    | Rule | Finds | `run` shows it |\n|---|---|---|\n";

fn found(playbook: &str) -> Vec<Diagnostic> {
    diagnose(&Source::new("site.play", playbook), Directory::Disk(PathBuf::from(CASES)))
}

/// What is wrong with the verdict on a case, if anything.
fn misjudged(rule: &Rule, playbook: &str, is_flagged: bool, found: &[Diagnostic]) -> Option<String> {
    let has_errors = found.iter().any(|found| found.severity == Severity::Error);
    let drawn: String = found.iter().map(|found| found.render(false)).collect();
    (has_errors || found.iter().any(|found| found.code == rule.name) != is_flagged).then(|| {
        format!("{} should {}flag:\n{playbook}\n{drawn}", rule.name, if is_flagged { "" } else { "not " })
    })
}

/// A file of cases is playbooks, each after a line `--- flags: why` or `--- leaves: why`.
#[test]
fn each_rule_flags_and_leaves_alone_what_its_cases_say() {
    let (mut wrong, mut snapshots) = (String::new(), vec![]);
    for rule in RULES {
        let Ok(cases) = std::fs::read_to_string(format!("{CASES}/{}.txt", rule.name)) else { continue };
        let cases = format!("\n{cases}");
        assert!(cases.contains("--- flags: ") && cases.contains("--- leaves: "), "{}", rule.name);
        let mut snapshot = String::new();
        for case in cases.split("\n--- ").skip(1) {
            let (title, playbook) = case.split_once('\n').unwrap();
            let found = found(playbook);
            wrong.extend(misjudged(rule, playbook, title.starts_with("flags: "), &found));
            writeln!(snapshot, "{title}").unwrap();
            for warning in found.iter().filter(|found| found.code == rule.name) {
                let span = warning.span.as_ref().unwrap();
                let place = |span: &crate::diag::Span| {
                    format!("{}: {}", span.line(), span.text().lines().next().unwrap_or_default())
                };
                writeln!(snapshot, "  {}\n    {warning}", place(span)).unwrap();
                for (span, note) in &warning.notes {
                    let is_own = span.source.name == "site.play";
                    writeln!(
                        snapshot,
                        "    {note} at {}",
                        if is_own { place(span) } else { "a library".into() }
                    )
                    .unwrap();
                }
            }
        }
        snapshots.push((rule.name, snapshot));
    }
    assert!(wrong.is_empty(), "{wrong}");
    let files = glob::glob(&format!("{}/*.txt", glob::Pattern::escape(CASES))).unwrap();
    assert_eq!(files.count(), snapshots.len(), "a file of cases is named after no rule");
    for (name, snapshot) in snapshots {
        insta::with_settings!({ prepend_module_to_snapshot => false, snapshot_path => "cases" }, {
            insta::assert_snapshot!(name, snapshot);
        });
    }
}

#[test]
fn each_rules_first_example_is_flagged_and_its_second_is_clean() {
    for rule in RULES {
        let entry = rule.describe();
        let examples: Vec<&str> =
            entry.split("```").filter_map(|block| block.strip_prefix("play\n")).collect();
        let codes = |example| found(example).iter().map(|found| found.code).collect::<Vec<_>>();
        let [flagged, clean] = examples[..] else { panic!("{} needs two examples", rule.name) };
        assert!(codes(flagged).contains(&rule.name), "{flagged}");
        assert_eq!(codes(clean), [""; 0], "{clean}");
    }
}

#[test]
fn the_page_of_rules_is_up_to_date() {
    let mut page = INTRODUCTION.to_owned();
    for rule in RULES {
        let (Rule { name, is_hazard, .. }, summary) = (rule, rule.summary());
        writeln!(page, "| [{name}](#{name}) | {summary} | {} |", if *is_hazard { "yes" } else { "" })
            .unwrap();
    }
    page.extend(RULES.iter().flat_map(|rule| ["\n".into(), rule.describe()]));
    crate::schema::assert_generated("rules.md", &page);
}

#[test]
fn a_mistake_that_is_an_error_raises_no_warning_of_its_own() {
    let playbook =
        "let count = 1\ndebug(1) when cuont == cuont\nstat('f') until reslt.exists\nshell('a | b')";
    let codes: Vec<_> = found(playbook).iter().map(|found| found.code).collect();
    assert_eq!(codes, ["unknown-name", "unknown-name", "unknown-name", "pipe-without-pipefail"]);
}

/// Traced naively, each of these would take 2^40 steps.
#[test]
fn values_and_calls_that_double_at_each_level_are_bounded() {
    let mut playbook =
        "task t40(a: string) { debug(a) }\nlet v0 = ['a', host.name]\nlet s0 = 'a' if run.dry else 'b'\n"
            .to_owned();
    for level in 0..40 {
        let next = level + 1;
        writeln!(playbook, "task t{level}(a: string) {{\nt{next}(a ~ 'x')\nt{next}(a ~ 'y')\nservice('etcd', state='stopped')\n}}").unwrap();
        writeln!(playbook, "let v{next} = [v{level}, {{a: v{level}}}]\nlet s{next} = s{level} ~ s{level}")
            .unwrap();
    }
    playbook.push_str("play 'p' {\nhosts 'all'\ndebug([v40, s40])\nt0('')\n}");
    let codes: Vec<_> = found(&playbook).iter().map(|found| found.code).collect();
    assert_eq!(codes, ["quorum-at-once"]);
}

#[test]
fn any_script_can_be_read() {
    let tokens = [
        "a",
        "rm -r",
        " ",
        "\n",
        "|",
        "||",
        "&",
        ";",
        ";;",
        "(",
        ")",
        "((",
        "$(",
        "${",
        "}",
        "`",
        "'",
        "\\\"",
        "\\\\",
        "<<",
        "<",
        ">",
        "case x in",
        "esac",
        "[[",
        "]]",
        "if",
        "#",
        "=",
        "sh -c",
        "é",
        "\u{f0000}",
        "{{ run.id | raw }}",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut pipes = 0;
    for _ in 0..300 {
        let script: String = (0..random.usize(1..30)).map(|_| tokens[random.usize(..tokens.len())]).collect();
        let found = found(&format!("shell(\"\"\"{script} \"\"\")"));
        pipes += found.iter().filter(|found| found.code == "pipe-without-pipefail").count();
    }
    assert!(pipes > 10, "{pipes}");
}

#[test]
fn a_comment_allows_its_rule_for_one_statement() {
    let playbook = "\
        # allow(pipe-without-pipefail): why\n\
        ## More.\n\
        shell('a | b')\n\
        shell('flagged | b')\n\
        shell('a | b') # allow(unused-name, pipe-without-pipefail)\n\
        shell('flagged | b') # allow(unused-name)\n\
        shell('a | b')\n  as 'x' # allow(pipe-without-pipefail)\n\
        do { # allow(pipe-without-pipefail)\n  shell('a | b')\n}\n\
        do {\n  shell('a | b') # allow(pipe-without-pipefail)\n  shell('a | b')\n} # allow(pipe-without-pipefail)\n\
        do {\n  shell('a | b') # allow(pipe-without-pipefail)\n  shell('flagged | b')\n}\n\
        debug('# allow(pipe-without-pipefail)')\n\
        shell('flagged | b')\n\
        task sh(line: string) { shell(line | raw) }\n\
        sh('a | b') # allow(pipe-without-pipefail)\n\
        sh('flagged | b')\n";
    let messages: Vec<String> = found(playbook).iter().map(ToString::to_string).collect();
    assert_eq!(messages, ["this pipeline succeeds even if `flagged` fails"; 5]);
}
