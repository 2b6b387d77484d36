//! What crosses the network, and how often the controller waits for it.

use crate::harness::{Lab, wait_until};

/// The way back from the host is a process of its own, which the test can stop.
const RELAY: &str = r#"
exec 3<>"/dev/tcp/$1/22"
cat <&3 &
echo $! >way-back
cat >&3
"#;

const HUNDRED_STEPS: &str = r#"
play "Ahead" {
  hosts "all"
  shell("touch /srv/started; read line </srv/gate")
  for round in range(20) {
    file("/srv/{{ round }}", state="directory")
    template("/srv/{{ round }}/app.conf", src="app.conf.j2")
    let settings = stat("/srv/{{ round }}/app.conf")
    let edit = lineinfile("/srv/{{ round }}/app.conf", line="port = 80") when settings.exists
    command("false") when settings.size == 0
    command("touch /srv/{{ round }}/done") when edit.changed
  }
  let last = stat("/srv/19/app.conf")
  copy("/srv/size", content="{{ last.size }}")
}
"#;

#[test]
fn a_hundred_steps_take_no_round_trip_and_one_that_needs_a_result_takes_one() {
    let lab = Lab::of(1).boot();
    let host = lab.host(1);
    host.sh("mkfifo /srv/gate");
    lab.write("relay", RELAY);
    lab.write("app.conf.j2", "round = {{ round }}\n");
    let relayed = r#"{"ansible_ssh_extra_args": "-o 'ProxyCommand=bash relay %h'"}"#;
    let running = lab.play(HUNDRED_STEPS).args(["-e", relayed, "--reconnect-timeout", "0"]).spawn();
    wait_until("the first step runs", || host.succeeds("test -e /srv/started"));

    lab.try_sh("kill -s STOP $(<way-back)").exits(0);
    host.sh("echo >/srv/gate");
    wait_until("all has run, with no answer heard", || host.sh("find /srv -name done | wc -l") == "20");
    assert!(!host.succeeds("test -e /srv/size"));

    lab.try_sh("kill -s CONT $(<way-back)").exits(0);
    running.wait().exits(0);
    assert_eq!(host.sh("cat /srv/size"), "21");
}

#[test]
fn a_file_that_the_host_has_is_not_sent_again() {
    let lab = Lab::of(1).boot();
    let host = lab.host(1);
    lab.try_sh("head -c 5000000 /dev/urandom >large").exits(0);
    let copy = "play \"Copy\" {\n  hosts \"all\"\n  copy(\"/srv/large\", src=\"large\") as \"copy\"\n}";
    let run = || {
        let before = host.bytes_received();
        let status = lab.play(copy).json().run().exits(0).step("host1", "copy")["status"].clone();
        (status, host.bytes_received() - before)
    };
    assert_eq!(run().0, "changed");
    assert!(matches!(run(), (status, ..100_000) if status == "ok"));

    host.sh("printf 'one word changed' | dd of=/srv/large bs=1 seek=4000000 conv=notrunc");
    assert!(matches!(run(), (status, 5_000_000..) if status == "changed"));
    let checksum = lab.play(copy).json().run().step("host1", "copy")["result"]["checksum"].clone();
    assert_eq!(checksum, host.sh("sha1sum /srv/large | cut -c-40"));
    assert_eq!(host.sh("cksum </srv/large"), lab.try_sh("cksum <large").stdout.trim());
}
