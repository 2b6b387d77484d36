use serde_json::{Value as Json, json};

use crate::case::{Case, PLAYBOOK};

const RESTART: &str = "play 'p' {\n  hosts 'web'\n  service('etcd', state='restarted') when run.dry\n}\n";

/// A part of [`SOUND`], what is written for it by mistake, and the code that this raises.
const TWELVE: [(&str, &str, &str); 12] = [
    ("{{ data_dir }}/member", "{{ data_dri }}/member", "unknown-name"),
    ("mode=", "moed=", "unknown-argument"),
    ("data.exists", "data.exits", "unknown-field"),
    ("| trim", "| trmi", "unknown-name"),
    ("\"directory\"", "\"directroy\"", "type"),
    ("notify \"restart\"", "notify \"restrat\"", "unknown-handler"),
    ("hosts \"web\"", "hosts \"wbe\"", "unknown-host"),
    ("'^(NAME)='", "'^(NAME='", "type"),
    ("  replace(", "  let size = stat(data_dir)\n  replace(", "name-bound-twice"),
    ("| int > 1000", "> 1000", "type"),
    ("set -o pipefail; ", "", "pipe-without-pipefail"),
    ("serial 1", "", "quorum-at-once"),
];

const SOUND: &str = r#"
input data_dir: string = "/var/lib/etcd"
play "Tend etcd" {
  hosts "web"
  serial 1
  handler "restart" {
    service("etcd", state="restarted")
    etcdctl("health") until result.healthy retries 30
  }
  let data = stat("{{ data_dir }}/member")
  file(data_dir, state="directory", mode="0700") when data.exists
  let size = shell("set -o pipefail; du -sk {{ data_dir }} | cut -f1", executable="/bin/bash") readonly
  debug("{{ size.stdout | trim }} KiB") when size.stdout | int > 1000
  replace("/etc/etcd/etcd.conf", regexp='^(NAME)=', replace='ETCD_\1=') notify "restart"
}
"#;

fn codes(playbook: &str) -> Vec<String> {
    let ran = Case::new(playbook).hosts(&["a"]).rollplay(&[
        "check",
        PLAYBOOK,
        "-i",
        "inventory.ini",
        "--format",
        "json",
    ]);
    let found: Vec<Json> = serde_json::from_str(&ran.stdout).unwrap();
    found.iter().map(|found| found["code"].as_str().unwrap().into()).collect()
}

#[test]
fn check_flags_each_of_twelve_ordinary_mistakes() {
    assert_eq!(codes(SOUND), [""; 0]);
    for (right, wrong, code) in TWELVE {
        assert_eq!(codes(&SOUND.replacen(right, wrong, 1)), [code], "{wrong}");
    }
    // One run finds them together too. The misspelt `notify` is left out, as it keeps the restart from running.
    let together = TWELVE.iter().filter(|(right, ..)| !right.starts_with("notify"));
    let mut found = codes(
        &together.clone().fold(SOUND.to_owned(), |text, (right, wrong, _)| text.replacen(right, wrong, 1)),
    );
    let mut expected: Vec<&str> = together.map(|(.., code)| *code).collect();
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn a_warning_fails_check_only_if_warnings_are_denied() {
    let case = Case::new(RESTART);
    case.check().exits(0).shows("[quorum-at-once]").shows("0 errors, 1 warning");
    case.rollplay(&["check", PLAYBOOK, "--deny-warnings"]).exits(1);
    case.rollplay(&["doc", "quorum-at-once"]).exits(0).shows("## quorum-at-once").shows("serial 1");
    case.rollplay(&["doc"]).exits(0).shows("quorum-at-once");
}

#[test]
fn the_quorum_services_can_be_replaced() {
    let flags = ["check", PLAYBOOK, "--deny-warnings", "--quorum-services", "consul,nomad"];
    Case::new(RESTART).rollplay(&flags).exits(0);
    Case::new(&RESTART.replace("etcd", "nomad")).rollplay(&flags).exits(1).shows("take nomad down");
}

#[test]
fn run_shows_hazards_without_their_source_and_goes_on() {
    let playbook =
        format!("let spare = 1\n{RESTART}let key = 'hunter22' secret\ncommand(['touch', 'ran', key]) secret");
    let case = Case::new(&playbook).hosts(&["a"]);
    let ran = case.run(&[]);
    ran.exits(0).shows("site.play:4:3: this can take etcd down").shows("[secret-in-arguments]");
    ran.hides("unused-name").hides("hunter22").hides("'ran'");
    assert!(case.path("ran").exists());
}

#[test]
fn a_librarys_warning_is_shown_once_and_the_built_in_ones_are_at_the_call() {
    let case =
        Case::new("use './lib.play'\nlib.count()").file("lib.play", "task count() { shell('ls | wc') }");
    case.rollplay(&["check", "."]).exits(0).shows("lib.play:1:22").shows("1 warning");
    let case = Case::new("use 'std/etcd/backup'\ninput key: secret\nbackup.require_space(key)");
    case.check().exits(0).shows("[site.play:3:1]").shows("it happens at std/etcd/backup.play");
}

#[test]
fn the_shipped_playbooks_raise_no_warning() {
    let [playbooks, stdlib] =
        ["playbooks", "stdlib"].map(|name| format!("{}/{name}", env!("CARGO_MANIFEST_DIR")));
    Case::new("").rollplay(&["check", "--deny-warnings", &playbooks, &stdlib]).exits(0);
}

#[test]
fn github_annotations_keep_text_as_text() {
    let name = "a,b:100%\n::stop-commands::x.play";
    let case = Case::new("").file(name, "let é = 1\nlet é = 2\nshell(\"\"\"\n  a% | b\n  \"\"\")");
    let file = "file=a%2Cb%3A100%25%0A%3A%3Astop-commands%3A%3Ax.play";
    assert_eq!(
        case.rollplay(&["check", name, "--format", "github"]).exits(1).stdout.lines().collect::<Vec<_>>(),
        [
            format!(
                "::error {file},line=2,endLine=2,col=5,endColumn=6,title=name-bound-twice::`é` is already bound%0A\
                 a name keeps its value; choose another%0Afirst bound at a,b:100%25%0A::stop-commands::x.play:1:5"
            ),
            format!(
                "::warning {file},line=3,endLine=5,title=pipe-without-pipefail::this pipeline succeeds even if `a%25` \
                 fails%0Astart the script with `set -o pipefail`, and pass `executable=\"/bin/bash\"`"
            ),
        ]
    );
}

#[test]
fn sarif_has_rules_regions_and_escaped_text() {
    let case = Case::new("").file("my é.play", "let é = 1\nlet é = 2\nshell('{0} | b')");
    let log = |path: &str, code| -> Json {
        serde_json::from_str(&case.rollplay(&["check", path, "--format", "sarif"]).exits(code).stdout)
            .unwrap()
    };
    assert_eq!(log(PLAYBOOK, 0)["runs"][0]["results"], json!([]));
    let absolute = log(case.path("my é.play").to_str().unwrap(), 1).to_string();
    assert!(absolute.contains(r#""uri":"file:///"#), "{absolute}");

    let log = log("./my é.play", 1);
    let run = &log["runs"][0];
    let [error, warning] = run["results"].as_array().unwrap().as_slice() else { panic!("{log}") };
    assert_eq!(
        (&log["version"], &error["level"], &warning["level"]),
        (&json!("2.1.0"), &json!("error"), &json!("warning"))
    );
    for result in [error, warning] {
        let index = usize::try_from(result["ruleIndex"].as_u64().unwrap()).unwrap();
        assert_eq!(run["tool"]["driver"]["rules"][index]["id"], result["ruleId"]);
    }
    let place = |line| {
        let region = json!({"startLine": line, "startColumn": 5, "endLine": line, "endColumn": 6});
        json!({"artifactLocation": {"uri": "my%20%C3%A9.play"}, "region": region})
    };
    assert_eq!(error["locations"][0]["physicalLocation"], place(2));
    assert_eq!(error["relatedLocations"][0]["physicalLocation"], place(1));
    assert!(warning["message"]["text"].as_str().unwrap().contains("`{{0}}`"));
}
