//! What `cron` and `authorized_key` do to real accounts, where Ansible is no guide.

use crate::converge::{Converge, diff};
use crate::harness::Lab;

#[test]
fn a_crontab_is_predicted_and_a_link_in_a_home_gains_its_user_nothing() {
    let lab = Lab::of(1).boot();
    let snapshot = "crontab -l -u app 2>&1; ls -lR /srv /home/app/.ssh/; ls -ld /srv/private";
    let on = Converge { lab: &lab, host: lab.host(1), snapshot };
    on.host.sh("mkdir -m 700 /srv/private; install -m 600 /etc/hostname /srv/private/notes");
    let added = on.changes(r#"cron("tidy", job="true", user="app", hour=3)"#);
    assert_eq!(diff(&added), "=> #Ansible: tidy, * 3 * * * true");
    on.keeps(r#"cron("tidy", job="true", user="app", hour=3) become "app""#);

    let add_key = r#"authorized_key("app", key="ssh-ed25519 AAAA")"#;
    on.host.sh("ln -sf /srv/private/notes /home/app/.ssh/authorized_keys");
    on.refuses(add_key, "authorized_keys links to what is not app's");
    on.host.sh("rm -r /home/app/.ssh; ln -s /srv/private /home/app/.ssh");
    on.refuses(add_key, ".ssh links to what is not app's");
    on.refuses(
        r#"user("app", generate_ssh_key=true, ssh_key_type="ecdsa")"#,
        "links to another user's directory",
    );
    on.host.sh("chown app /srv/private");
    on.changes(add_key);
}
