//! `service` and `service_info` against a real systemd.

use serde_json::json;

use crate::converge::{Converge, assert_says, diff};
use crate::harness::{Lab, wait_until};

const SNAPSHOT: &str = "find /etc/systemd /run/systemd/system -type l | sort
    systemctl show --property=Id,ActiveState,InvocationID app.service | sort";

const APP: &str = "[Service]\nExecStart=sleep infinity\nExecReload=touch /run/reloaded\n\
    [Install]\nWantedBy=multi-user.target\nAlias=nickname.service\n";

fn with_units<'lab>(lab: &'lab Lab, units: &[(&str, &str)]) -> Converge<'lab> {
    let host = lab.host(1);
    for (name, text) in units {
        host.write(&format!("/usr/lib/systemd/system/{name}"), text);
    }
    Converge { lab, host, snapshot: SNAPSHOT }
}

#[test]
fn a_user_has_units_of_their_own() {
    let lab = Lab::of(1).boot();
    let it = Converge { lab: &lab, host: lab.host(1), snapshot: "find /root -name app.service" };
    it.host.write("/etc/systemd/user/app.service", APP);
    // The lab has no logind to make the directory, and to tell the user's systemd of it.
    it.host.sh("mkdir -p /run/user/0; systemd-run --quiet --property=Type=notify --property=Delegate=yes \
        --setenv=XDG_RUNTIME_DIR=/run/user/0 /lib/systemd/systemd --user");
    it.changes(r#"systemd("app", scope="user", state="started", enabled=true)"#);
    assert_eq!(it.keeps(r#"systemd_service("app", scope="user")"#)["status"]["SubState"], "running");
    it.refuses(r#"systemd("app", state="started")"#, "the host has no unit");
}

#[test]
fn a_service_goes_through_its_states() {
    let lab = Lab::of(1).boot();
    let it = with_units(&lab, &[("app.service", APP)]);
    let host = &it.host;

    let started = it.changes(r#"service("app", state="started", enabled=true)"#);
    assert_eq!(diff(&started), "enabled: false, state: stopped => enabled: true, state: started");
    let result = &started["result"];
    assert_eq!(
        json!([result["name"], result["state"], result["enabled"], result["status"]["ActiveState"]]),
        json!(["app", "started", true, "active"])
    );
    let info = it.keeps(r#"service_info("nickname")"#);
    assert_eq!(
        json!([
            info["exists"],
            info["active"],
            info["state"],
            info["sub_state"],
            info["enabled"],
            info["masked"]
        ]),
        json!([true, true, "active", "running", true, false])
    );
    assert_eq!(info["main_pid"].to_string(), host.sh("systemctl show --property=MainPID --value app"));

    let invocation = host.invocation("app");
    it.harmless(r#"service("app", state="reloaded")"#, &["--check"], "changed");
    assert!(!host.succeeds("test -e /run/reloaded"));
    assert_eq!(
        diff(&it.step(r#"service("app", state="reloaded")"#, &[])),
        "state: started => state: reloaded"
    );
    assert!(host.succeeds("test -e /run/reloaded"));
    assert_eq!(host.invocation("app"), invocation);

    // systemd alone would refuse the sixth start in ten seconds.
    let restart = r#"service("app", state="restarted")"#;
    it.harmless(restart, &["--check"], "changed");
    let restarts = it.play(&[restart; 8]).run().exits(0).events("step_finished");
    assert_eq!(restarts.iter().filter(|step| step["status"] == "changed").count(), 8, "{restarts:?}");
    assert_ne!(host.invocation("app"), invocation);

    it.keeps(r#"service("nickname", state="started", enabled=true)"#);
    let masked = it.changes(r#"service("app", state="stopped", enabled=false, masked=true)"#);
    assert_eq!(
        diff(&masked),
        "enabled: true, state: started, masked: false => enabled: false, state: stopped, masked: true"
    );
    assert_eq!(host.sh("find /etc/systemd -name app.service -printf %l"), "/dev/null");
    assert_eq!(it.keeps(r#"service_info("app")"#)["masked"], true);
    it.refuses(r#"service("app", state="started")"#, "pass masked=false");
    it.refuses(r#"service("app", enabled=true)"#, "pass masked=false");
    it.changes(r#"service("app", state="started", enabled=true, masked=false)"#);
    assert_eq!(host.sh("systemctl is-active app; systemctl is-enabled app"), "active\nenabled");

    host.sh("sed -i '1i [Unit]\\nDescription=Edited' /usr/lib/systemd/system/app.service");
    let description = || host.sh("systemctl show --property=Description --value app");
    it.harmless("service(daemon_reload=true)", &["--check"], "ok");
    assert_ne!(description(), "Edited");
    it.harmless("service(daemon_reload=true)", &[], "ok");
    assert_eq!(description(), "Edited");

    host.sh("systemctl stop app");
    assert_eq!(
        diff(&it.step(r#"service("app", state="reloaded")"#, &[])),
        "state: stopped => state: started"
    );
    let refused = it.harmless(r#"service("app", state="stopped")"#, &["-e", "ansible_user=app"], "ignored");
    assert_says(&refused, "become");
}

#[test]
fn units_of_every_kind_are_enabled_and_masked() {
    let lab = Lab::of(1).boot();
    let idle = "[Service]\nExecStart=sleep infinity\n";
    let wanted = format!("{idle}[Install]\nWantedBy=multi-user.target\n");
    let indirect = format!("{idle}[Install]\nAlso=worker@one.service\n");
    let it = with_units(
        &lab,
        &[
            ("app.service", APP),
            ("fixed.service", idle),
            ("worker@.service", &wanted),
            ("front.service", &indirect),
        ],
    );
    let host = &it.host;

    it.keeps(r#"service("fixed", enabled=true)"#);
    it.keeps(r#"service("fixed", enabled=false)"#);
    it.changes(r#"service("fixed", state="started")"#);
    it.refuses(r#"service("fixed", state="reloaded")"#, "no way to reload");

    it.refuses(r#"service("worker@", state="started")"#, "name an instance: worker@NAME.service");
    it.changes(r#"service("worker@two", state="started", enabled=true)"#);
    it.changes(r#"service("worker@", enabled=false)"#);
    it.changes(r#"service("front", enabled=true)"#);
    assert_eq!(host.sh("find /etc/systemd -name 'worker@*' -printf %f"), "worker@one.service");
    it.changes(r#"service("front", enabled=false)"#);

    host.sh("systemctl enable --runtime app");
    it.changes(r#"service("app", enabled=true)"#);
    it.changes(r#"service("app", enabled=false)"#);
    host.sh("systemctl mask --runtime app");
    it.changes(r#"service("app", masked=false)"#);
    assert_eq!(host.try_sh("systemctl is-enabled app").stdout, "disabled\n");

    host.sh("systemctl enable app; systemctl mask app");
    it.changes(r#"service("app", masked=false, enabled=true)"#);
    host.sh("ln -s app.service /usr/lib/systemd/system/shipped.service; systemctl daemon-reload");
    it.changes(r#"service("shipped", enabled=false)"#);
    it.changes(r#"service("shipped", masked=true)"#);
    it.changes(r#"service("shipped", masked=false)"#);

    it.refuses(r#"service("absent", state="stopped")"#, "the host has no unit absent.service");
    it.refuses(r#"service("--version", state="started")"#, "the host has no unit --version.service");
    it.refuses(r#"service("*", state="stopped")"#, "not the name of one unit");
    assert_eq!(it.keeps(r#"service_info("absent")"#)["exists"], false);
    it.changes(r#"service("absent", masked=true)"#);
    it.changes(r#"service("absent", masked=false)"#);

    host.write("/etc/systemd/system/local.service", &wanted);
    it.refuses(r#"service("local", masked=true)"#, "would replace /etc/systemd/system/local.service");
}

#[test]
fn a_unit_that_does_not_start_says_why() {
    let lab = Lab::of(1).boot();
    let needs_fix = "[Service]\nExecStartPre=sh -c 'test -e /run/fixed || { echo no disk; exit 3; }'\nExecStart=sleep infinity\n";
    let it = with_units(
        &lab,
        &[
            ("app.service", needs_fix),
            ("looping.service", &format!("{needs_fix}Restart=always\nRestartSec=1h\n")),
            ("guarded.service", "[Unit]\nConditionPathExists=/absent\n[Service]\nExecStart=sleep infinity\n"),
            ("garbled.service", "[Service]\nType=simple\n"),
            ("once.service", "[Service]\nType=oneshot\nExecStart=touch /run/ran\n"),
            (
                "slow.service",
                "[Service]\nExecStartPre=sh -c 'until test -e /run/go; do sleep 0.05; done'\nExecStart=sleep infinity\n",
            ),
        ],
    );
    let host = &it.host;

    let failed = it.step(r#"service("app", state="started")"#, &[]);
    assert_says(&failed, "cannot start app.service");
    assert_says(&failed, "no disk");
    assert_eq!(it.keeps(r#"service_info("app")"#)["state"], "failed");
    it.keeps(r#"service("app", state="stopped")"#);
    host.try_sh("for _ in 1 2 3 4 5 6; do systemctl start app; done; systemctl start looping");
    assert_eq!(it.keeps(r#"service_info("looping")"#)["sub_state"], "auto-restart");
    host.sh("touch /run/fixed");
    assert_eq!(diff(&it.changes(r#"service("app", state="started")"#)), "state: failed => state: started");
    it.changes(r#"service("looping", state="started")"#);

    let skipped = it.step(r#"service("guarded", state="started")"#, &[]);
    assert_eq!((&skipped["status"], &skipped["result"]["state"]), (&"changed".into(), &"stopped".into()));
    host.sh("touch /absent && systemctl start guarded && rm /absent");
    assert_says(
        &it.step(r#"service("guarded", state="restarted")"#, &[]),
        "is now stopped because a condition",
    );
    host.sh("touch /absent && systemctl start guarded && rm /absent");
    assert_eq!(it.step(r#"service("guarded", state="restarted", verify=false)"#, &[])["status"], "changed");
    assert_says(&it.step(r#"service("garbled", state="started")"#, &[]), "bad unit file setting");
    assert_eq!(it.step(r#"service("once", state="started")"#, &[])["status"], "changed");
    assert!(host.succeeds("test -e /run/ran"));

    it.changes(r#"service("slow", state="started", no_block=true)"#);
    assert_eq!(it.keeps(r#"service_info("slow")"#)["state"], "activating");
    let joining = it.play(&[r#"service("slow", state="started")"#]).spawn();
    wait_until("the step waits for the start", || host.succeeds("pgrep -f '^systemctl .*start -- slow'"));
    host.sh("touch /run/go");
    let joined = joining.wait().exits(0).step("host1", "0");
    assert_eq!([&joined["status"], &joined["result"]["status"]["ActiveState"]], ["ok", "active"]);
}
