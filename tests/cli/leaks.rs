//! Plants a secret, derives much from it, and looks for all of that wherever it must not be.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use crate::case::{Case, PLAYBOOK, Ran, wait_until};

/// No other test uses it, as processes of all of them are looked at.
const TOKEN: &str = "k7Qm\"zebra-Xw9-quartz";

/// Parts of the token as it is, in upper case, reversed, in base64 and as an MD5 digest.
const TRACES: [&str; 8] = ["zebra", "quartz", "ZEBRA", "QUARTZ", "arbez", "ztrauq", "ZWJyYS1Y", "ca5f02e961"];

const DERIVING: &str = r#"
input token: secret
input succeeds: bool = false
let encoded = token | b64encode

task use_it(text: string) {
  let echoed = shell("echo {{ text }}") as "Echo {{ text }}"
  yield echoed.stdout | upper
}
task look_up(text: string) {
  debug("x") as "Looking up {{ text }}"
  yield text | upper
}

let values = play "Derive {{ token }}" {
  hosts "web"
  handler "tell" { debug("told {{ token | md5 }}") }
  let settings = {user: "alice", password: token}
  let keyed = {(token): 1, (token | upper): [encoded]}
  set stored = token | reverse
  debug("user {{ settings.user }}, password {{ settings.password }}")
  debug([encoded, token[1:], token ~ "!", "%s" % token, token * 2, token.split("-"), settings, keyed])
  debug([keyed | dict2items, settings | to_json, settings | to_yaml, token | urlencode, "{{ settings }}"])
  debug([host.vars.stored, host.vars.joined, inventory.a.vars.token, lookup("vars", "token")])
  debug(lookup("pipe", "echo " ~ token | quote ~ " | rev"))
  debug(lookup("template", "t.j2"))
  debug(var=token | regex_findall("[a-z]+"))
  for part in token.split("-") { shell("echo {{ part }}") as "Part {{ part | upper }}" }
  for key, item in keyed { debug([key, item]) }
  let echoed = use_it(token[5:])
  debug(echoed)
  let hidden = look_up("zeb" ~ "ra") secret
  debug(hidden)
  let job = shell("echo {{ token }} | rev") async
  let awaited = await(job)
  let shared = shell("echo {{ token }} | tr a-z A-Z") once
  let piped = command("rev", stdin=token)
  debug([awaited, shared, piped])
  shell('echo "$T" | base64; echo "$T" | rev >&2; exit 1') env {T: token} retries 1 delay 1ms ignore_errors

  copy("plain", content=token) notify "tell"
  copy("lines", content="first\nsecond={{ token | upper }}\n")
  template("rendered", src="t.j2")
  command("cat plain lines rendered") readonly
  lineinfile("rendered", line="more")
  copy("checked", content="a\n{{ token }}\n", validate="sh -c 'cut -c 5-16 $0 >&2; false' %s") ignore_errors
  slurp("absent-{{ encoded }}") ignore_errors
  copy("absent-{{ token[5:10] | upper }}/file", content="x") ignore_errors

  do { debug(groups[token]) } rescue { debug(error) }
  do { debug(keyed[host.name]) } rescue { debug(error) }
  do { debug(version(token | upper)) } rescue { debug(error) }
  do { debug(host.vars | map("extract", host.vars) | map("version")) } rescue { debug(error) }
  do { template("never", src="failing.j2") } rescue { debug(error) }
  do { debug("x") on token[5:10] } rescue { debug(error) }
  do { shell("exit 0") retries token[5:10] } rescue { debug(error) }
  do { assert(token == "", msg="not {{ token | upper }}") } rescue { debug(error) }

  shell("touch waiting; while [ ! -e seen ]; do sleep 0.02; done; : {{ token }}") env {T: encoded}
  yield {token: token[5:], result: shared, variables: host.vars}
}
debug(values.a.token)
debug(values.a.result)
do { play "Listed" { hosts [values.a.variables] } } rescue { debug(error) }
do {
  play "Ordered" {
    hosts "web:localhost"
    order by version("1") if host.name == "a" else token[5:10]
  }
} rescue { debug(error) }
fail("rejected {{ token | reverse }}") ignore_errors when succeeds
fail("rejected {{ token | reverse }}") when not succeeds
"#;

fn assert_clean(place: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for trace in TRACES {
        let lines: Vec<_> = text.lines().filter(|line| line.contains(trace)).collect();
        assert!(lines.is_empty(), "{trace} is in {place}:\n{}", lines.join("\n"));
    }
}

/// The command lines of all processes whose working directory is the case's.
fn processes_of(case: &Case) -> Vec<Vec<u8>> {
    let directory = case.path("").canonicalize().unwrap();
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd == directory))
        .filter_map(|process| fs::read(process.join("cmdline")).ok())
        .collect()
}

fn look_everywhere(flags: &[&str]) -> Ran {
    let case = Case::new(DERIVING)
        .hosts(&["a joined='{{ token | upper }}!'"])
        .file("t.j2", "upper={{ token | upper }}\nbasic={{ token | b64encode }}\nrest={{ token[5:] }}\n")
        .file("failing.j2", "{{ {'a': 1}[token[5:10]] }}");
    let home = case.path("home");
    fs::create_dir(&home).unwrap();
    let mut command = case.command(&[&["run", PLAYBOOK, "-e", &format!("token={TOKEN}")], flags].concat());
    command.env("HOME", &home).stdin(Stdio::null());
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| fs::File::create(case.path(name)).unwrap());
    let mut running = command.stdout(stdout).stderr(stderr).spawn().unwrap();

    wait_until(|| case.path("waiting").exists() || running.try_wait().unwrap().is_some());
    let processes = processes_of(&case);
    fs::write(case.path("seen"), "").unwrap();
    wait_until(|| running.try_wait().unwrap().is_some());
    let code = running.wait().unwrap().code();
    let ran = Ran { code, stdout: case.read("stdout"), stderr: case.read("stderr") };
    assert_clean("the output", ran.all().as_bytes());
    ran.exits((!flags.contains(&"succeeds=true")).into())
        .shows("user alice, password ********")
        .shows("rejected ********");
    assert!(case.read("rendered").contains("ZEBRA-XW9-QUARTZ"));

    assert!(processes.len() >= 3, "the controller, the agent and a shell should have been running");
    assert_clean("a process's arguments", &processes.join(&b'\n'));
    let kept = [case.path(".state"), home].into_iter().flat_map(walkdir::WalkDir::new).flatten();
    let files: Vec<_> =
        kept.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect();
    assert!(!files.is_empty());
    for file in files {
        assert_clean("a file's name", file.as_os_str().as_bytes());
        assert_clean(&file.display().to_string(), &fs::read(&file).unwrap());
    }
    ran
}

#[test]
fn nothing_derived_from_a_secret_is_in_plain_output_processes_or_state() {
    look_everywhere(&[]);
    look_everywhere(&["-e", "succeeds=true"]);
    look_everywhere(&["-vvv", "--diff"]).shows("upper=********");
}

#[test]
fn nothing_derived_from_a_secret_is_in_events() {
    assert!(!look_everywhere(&["-vvv", "--diff", "--json"]).events("output").is_empty());
}

#[test]
fn a_mistake_on_a_line_with_a_password_does_not_show_it() {
    let case = || Case::new("input port: int\nplay 'p' {\nhosts 'web'\ndebug(port)\n}");
    for ran in [
        case().hosts(&["a port=many ansible_become_password=zebra"]).run(&[]),
        case().hosts(&["a db_pass='zebra"]).run(&[]),
        case().hosts(&["a port=many api_token=quartz#zebra"]).run(&[]),
        case().hosts(&["a"]).file("host_vars/a", "password: zebra: quartz").run(&[]),
        case().hosts(&["a"]).file("host_vars/a", "password: !zebra").run(&[]),
        case().hosts(&["a"]).run(&["-e", r#"{"secret": "zebra"#]),
        case().hosts(&["a"]).file("v.yml", "api_key: zebra: quartz").run(&["-e", "@v.yml"]),
    ] {
        assert_clean("the error", ran.exits(2).shows("****").all().as_bytes());
    }
}

#[test]
fn logins_in_urls_and_the_content_of_a_slurped_secret_are_not_shown() {
    let playbook =
        "input token: secret\ncopy('f', content='a' ~ token)\nslurp('f')\ncommand('true pg://u:zebra@db')";
    let ran = Case::new(playbook).json(&["-vv", "-e", &format!("token={TOKEN}")]);
    assert_clean("the events", ran.exits(0).shows("pg://********@db").all().as_bytes());
    assert!(ran.events("step_finished").iter().any(|step| step["result"]["content"] == "********"));
}
