//! Seeded random scripts and hostile values, run by dash and bash.

use std::path::Path;
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::pieces;
use crate::expr::quoting::shell_quotings;

const SHELLS: [&[&str]; 3] = [&["dash"], &["bash"], &["bash", "--posix"]];

/// Any of these that a shell takes for syntax changes the output or makes the file `canary`.
#[rustfmt::skip]
const HOSTILE: &[&str] = &[
    "'", "\"", "\\", "\n", "\t", " ", "$", "`", "#", "*", "~", "!", "(", ")", "}", "{a,b}", "\\\n", "\r", "é", "\x01",
    "\x7f", "-n", "x", "$v", "EOF", "\nEOF\n", "\n\tEOF\n", "$(>canary)", "`>canary`", ";>canary;", "\n>canary\n",
    "';>canary;'", "\";>canary;\"", "a[$(>canary)]", "\nEOF\n>canary\n",
];

/// Text that means the same bare, in double quotes and in a here-document, with what it prints.
#[rustfmt::skip]
const EXPANDING: &[(&str, &str)] = &[
    ("§", "§"), ("§§", "§§"), ("$v§", "V§"), ("${v}", "V"), ("\\\\§", "\\§"), ("\\$§", "$§"), ("$((1 << (2)))", "4"),
    ("`echo \\`echo q\\``", "q"), ("${u:-\"d\"}", "d"), ("$(echo ')')", ")"), ("${#v}#", "1#"),
];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn hostile(rng: &mut Rng) -> String {
    (0..rng.usize(..6)).map(|_| pick(rng, HOSTILE)).collect()
}

/// `None` if some hole is refused.
fn fill(template: &str, values: &[String]) -> Option<String> {
    let mut texts = template.split('§');
    let mut script = texts.next()?.to_owned();
    for ((quoting, value), text) in shell_quotings(&pieces(template)).into_iter().zip(values).zip(texts) {
        script += &quoting.ok()?.quote(value).unwrap();
        script += text;
    }
    Some(script)
}

fn run(shell: &[&str], script: &str, directory: &Path) -> String {
    let mut command = Command::new(shell[0]);
    command.args(&shell[1..]).args(["-c", "--", script]).current_dir(directory).stdin(Stdio::null());
    let output = command.output().expect("dash and bash are installed");
    assert!(!directory.join("canary").exists(), "{shell:?} ran a value in:\n{script}");
    String::from_utf8_lossy(&output.stdout).into()
}

/// A template, and what it prints with `§` for each value.
#[derive(Default)]
struct Sample {
    template: String,
    output: String,
}

impl Sample {
    fn add(&mut self, template: &str, output: &str) {
        self.template += template;
        self.output += output;
    }

    fn add_some(&mut self, rng: &mut Rng, choices: &[(&str, &str)]) {
        for _ in 0..rng.usize(1..4) {
            let (template, output) = choices[rng.usize(..choices.len())];
            self.add(template, output);
        }
    }

    fn word(&mut self, rng: &mut Rng, depth: usize) {
        for _ in 0..rng.usize(1..4) {
            match rng.u8(..if depth < 3 { 5 } else { 4 }) {
                0 => self.add_some(rng, EXPANDING),
                1 => self
                    .add_some(rng, &[("§", "§"), ("\\'", "'"), ("a#", "a#"), ("\\\n§", "§"), ("\\\"", "\"")]),
                2 => {
                    self.add("'", "");
                    self.add_some(rng, &[("§", "§"), ("\\§", "\\§"), ("$§", "$§"), ("\" #`$(", "\" #`$(")]);
                    self.add("'", "");
                }
                3 => {
                    self.add("\"", "");
                    self.add_some(rng, EXPANDING);
                    self.add_some(rng, &[("§", "§"), (" #'", " #'"), ("\\\"", "\""), ("\n<<E ", "\n<<E ")]);
                    self.add("\"", "");
                }
                _ => {
                    self.add("\"$( (:); # it's )\n", "");
                    self.print(rng, depth + 1);
                    self.add(")\"", "");
                }
            }
        }
    }

    fn print(&mut self, rng: &mut Rng, depth: usize) {
        self.add("printf '<%s>' ", "<");
        self.word(rng, depth);
        self.add("", ">");
    }

    fn here_document(&mut self, rng: &mut Rng) {
        let (open, indent) = if rng.bool() { ("cat <<EOF\n", "") } else { ("cat <<-EOF # '\n", "\t") };
        self.add(open, "");
        for _ in 0..rng.usize(1..4) {
            self.add(indent, "");
            self.add_some(rng, &[("§", "§"), ("E§", "E§"), ("§F", "§F"), ("'\"#", "'\"#")]);
            if rng.bool() {
                self.add_some(rng, EXPANDING);
            }
            self.add("\n", "\n");
        }
        self.add(&format!("{indent}EOF\n"), "");
    }
}

#[test]
fn hostile_values_come_out_byte_for_byte() {
    let directory = tempfile::tempdir().unwrap();
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let mut sample = Sample::default();
        for _ in 0..4 {
            sample.add(
                pick(rng, &["v=V; ", "v=V # \"\n", "case a in a) v=V;; esac\n", "v=V; : <<'E'\n'\\\nE\n"]),
                "",
            );
            sample.print(rng, 0);
            sample.add("\n", "");
            if rng.bool() {
                sample.here_document(rng);
            }
        }
        let values: Vec<_> = sample.template.matches('§').map(|_| hostile(rng)).collect();
        let script =
            fill(&sample.template, &values).unwrap_or_else(|| panic!("refused:\n{}", sample.template));
        let texts = sample.output.split('§').zip(values.iter().map(String::as_str).chain([""]));
        let expected: String = texts.flat_map(<[&str; 2]>::from).collect();
        for shell in SHELLS {
            assert_eq!(run(shell, &script, directory.path()), expected, "seed {seed}, {shell:?}:\n{script}");
        }
    }
}

#[test]
fn no_value_runs_in_any_jumble_that_is_accepted() {
    #[rustfmt::skip]
    const FRAGMENTS: &[&str] = &[
        "§", "§", "§", "§", " ", " ", "\n", "\n", "'", "\"", "\\", "\\\n", "$", "`", "#", "(", ")", "$(", "${v:-", "}", "$((",
        "))", "((", "$'", "<<EOF\n", "<<'EOF'\n", "<<-EOF ", "\nEOF\n", "EOF", "<", "<(", ">&", ";", "|", "echo ", "a[", "]=",
        "[[ ", " -eq 1 ]]", "case a in a) ", ";; esac", "a=(", "[", "]", "{", "$\"", "$$", "@(", "<<<", "&",
    ];
    let directory = tempfile::tempdir().unwrap();
    let rng = &mut Rng::with_seed(1);
    let mut accepted = 0;
    while accepted < 300 {
        let template: String = (0..rng.usize(2..12)).map(|_| pick(rng, FRAGMENTS)).collect();
        let attacks = HOSTILE.iter().filter(|value| value.contains("canary"));
        let attacks: Vec<_> = attacks.copied().collect();
        let values: Vec<_> = template.matches('§').map(|_| pick(rng, &attacks).to_owned()).collect();
        if let Some(script) = fill(&template, &values).filter(|_| !values.is_empty()) {
            accepted += 1;
            for shell in SHELLS {
                run(shell, &script, directory.path());
            }
        }
    }
}

#[test]
fn a_value_is_one_plain_word() {
    let directory = tempfile::tempdir().unwrap();
    for (template, value, expected) in [
        ("set -- §; echo $#", "", "1\n"),
        ("§; echo \"[$a]\"", "a=1", "[]\n"),
        ("§=1; echo \"[$a]\"", "a", "[]\n"),
        ("§ false; echo $?", "!", "127\n"),
        ("§; echo $?", "if", "127\n"),
        ("echo §>&1", "2", "2\n"),
        ("a=1 ab=2; echo \"$a§\" $a§", "b", "1b 1b\n"),
        ("cat <<EOF\n§\nEOF", "EOF", "EOF\n"),
        ("cat <<EOF\nEOF§\nx\nEOF", "", "EOF\nx\n"),
    ] {
        let script = fill(template, &[value.into(), value.into()]).unwrap();
        for shell in SHELLS {
            assert_eq!(run(shell, &script, directory.path()), expected, "{shell:?}: {script}");
        }
    }
}

#[test]
fn hostile_values_survive_bashs_own_syntax() {
    let directory = tempfile::tempdir().unwrap();
    let template = r#"a=(§ "§"); printf '<%s>' "${a[@]}" "$(b=(§ '§'); printf '<%s>' "${b[@]}")"
        [[ § == "§" ]] && cat <(printf '<%s>' §) - <<< §"#;
    for value in HOSTILE {
        let script = fill(template, &vec![(*value).to_owned(); 8]).unwrap();
        assert_eq!(run(&["bash"], &script, directory.path()), "<§><§><<§><§>><§>§\n".replace('§', value));
    }
}
