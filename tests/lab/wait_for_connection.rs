use crate::harness::Lab;

#[test]
fn a_host_is_awaited_until_ssh_answers() {
    let lab = Lab::of(1).boot();
    let play = |call: &str| {
        lab.play(&format!("play \"Wait\" {{\n  hosts \"host1\"\n  {call}\n  debug(\"Went on\")\n}}\n"))
    };
    lab.host(1).sh("systemctl stop ssh");
    play("wait_for_connection(timeout=1s)").run().exits(1).says("gave up on host1").never_says("Went on");
    play("wait_for_connection()").arg("--check").run().exits(0);

    let mut run = play("wait_for_connection(sleep=100ms) as \"Await\"\n  command(\"touch /run/reached\")")
        .json()
        .spawn();
    run.wait_for_text("Await");
    lab.host(1).sh("systemctl start ssh");
    run.wait().exits(0);
    assert!(lab.host(1).succeeds("test -e /run/reached"));
}
