//! Modules `from ansible`: ansible-core's, a collection's and a project's own.

use serde_json::json;

use crate::differential::ansible;
use crate::harness::{Family, Lab};

const OWN_MODULE: &str = r#"
import getpass, os, subprocess
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.team.words import GREETING

module = AnsibleModule({"login": {"type": "dict"}, "size": {"type": "int", "default": 7}, "run": {}})
if module.params["run"]:
    subprocess.check_call(module.params["run"], shell=True)
module.warn("logs in with %s" % module.params["login"])
module.exit_json(
    seen=[getpass.getuser(), os.environ.get("COLOR"), module.params["size"], 2**70, "\udcff"],
    ansible_facts={"greeting": GREETING, "ansible_connection": "local"},
)
"#;

const PLAYBOOK: &str = r#"
module limits(domain: any, **) from ansible "pam_limits" predicts
module known_hosts(name: any, state: any = none, key: any = none) from ansible "known_hosts" predicts
module own(**) from ansible "./library/own.py"
play "Configure" {
  hosts "all"
  copy("first", content="")
  limits("app", limit_type="hard", limit_item="core", value=0) as "limits" become "root"
  known_hosts("nobody", state="absent") as "known"
  let own = own(login={password: "hunter2-hunter2"}) as "own" become "app" env {COLOR: "red"}
  debug([own.seen, host.vars.greeting, host.vars.ansible_connection is defined]) as "seen" when not run.dry
  own(run="sleep 600") as "slow" timeout 1s ignore_errors
  own(run="exit 3") as "crash" ignore_errors
}
"#;

#[test]
fn they_predict_change_and_converge_from_a_private_cache() {
    let lab = Lab::of(2).families(&[Family::Python, Family::Debian]).boot();
    let (host, bare) = (lab.host(1), lab.host(2));
    ansible::install(&lab);
    lab.write("library/own.py", OWN_MODULE);
    lab.write("module_utils/team/words.py", "from ..six import text_type\nGREETING = text_type('hello')\n");
    let run = |flags: &[&str]| lab.play(PLAYBOOK).args(["-u", "deploy", "--diff"]).args(flags).json().run();

    let dry = run(&["--check", "-l", "host1"]).exits(0);
    let predicted = dry.step("host1", "limits");
    assert_eq!(predicted["status"], "changed");
    assert!(
        predicted["diffs"][0]["after"].as_str().unwrap().ends_with("app\thard\tcore\t0\n"),
        "{predicted}"
    );
    assert_eq!(dry.step("host1", "own")["status"], "skipped");
    assert!(!host.succeeds("grep ^app /etc/security/limits.conf"));

    // A cache that lost a file is replaced.
    host.sh("rm /root/.rollplay/ansible/*/ansible/module_utils/basic.py");
    let real =
        run(&["-vv"]).exits(1).says("own: logs in with {'password': '********'}").never_says("hunter2");
    assert_eq!(real.step("host1", "limits")["status"], "changed");
    assert_eq!(real.step("host1", "known")["status"], "ok");
    assert_eq!(
        real.step("host1", "seen")["message"],
        json!([["app", "red", 7, "1180591620717411303424", "?"], "hello", false]).to_string()
    );
    assert!(real.step("host1", "slow")["message"].as_str().unwrap().contains("timed out"), "{real}");
    assert!(
        real.step("host1", "crash")["message"].as_str().unwrap().contains("CalledProcessError"),
        "{real}"
    );
    assert!(!host.succeeds("pgrep -f 'runner[.]py|sleep 60[0]'"));
    assert!(!host.succeeds("journalctl --sync && journalctl | grep hunter2"));
    assert_eq!(host.sh("stat -c '%U %a' ~app/.rollplay/ansible"), "app 700");
    host.sh("ls ~app/.rollplay/ansible/*/ansible/module_utils/__pycache__/basic.*");
    assert!(
        real.step("host2", "copy first")["message"].as_str().unwrap().contains("has no Python"),
        "{real}"
    );
    assert!(!bare.succeeds("test -e ~deploy/first"));

    let before = host.bytes_received();
    lab.write("host_vars/host1.yml", "ansible_python_interpreter: '{{ ansible_playbook_python }}'");
    let again = run(&["-l", "host1"]);
    assert_eq!(again.exits(0).step("host1", "limits")["status"], "ok");
    assert!(host.bytes_received() - before < 100_000);

    let missing = "module a() from ansible 'no.such.thing'\nmodule b() from ansible 'community.general.nothing'
                   module c() from ansible 'synchronize'\nmodule d() from ansible 'postgresql_db'\na()\nb()\nc()\nd()";
    (lab.play(missing).run().exits(2))
        .says("the collection `no.such` is not installed")
        .says("Ansible has no module `community.general.nothing`")
        .says("`ansible.posix.synchronize` needs its action plugin")
        .says("ansible-galaxy collection install community.postgresql");
}
