//! `user` and `group` against the real shadow tools.

use crate::converge::{Converge, diff};
use crate::harness::Lab;

#[test]
fn users_and_groups_come_change_and_go() {
    let lab = Lab::of(1).boot();
    let it =
        Converge { lab: &lab, host: lab.host(1), snapshot: "cat /etc/{passwd,shadow,group}; ls /home /srv" };
    let host = &it.host;

    it.changes(r#"group("svc", gid=4000)"#);
    it.refuses(r#"group("other", gid=4000)"#, "the group svc has the ID 4000");
    it.changes(r#"user("svc", uid=4001, groups=["sudo"], comment="-A, b", shell="/bin/sh", password='$6$s$h', expires=4000000000)"#);
    assert_eq!(
        host.sh("getent passwd svc; getent shadow svc | cut -d: -f2,8"),
        "svc:x:4001:4000:-A, b:/home/svc:/bin/sh\n$6$s$h:46296"
    );

    let moved = it.changes(
        r#"user("svc", groups="adm", append=true, home="/srv/svc", move_home=true, password_lock=true)"#,
    );
    assert_eq!(
        diff(&moved),
        "groups: sudo, home: /home/svc, password_lock: false => groups: adm,sudo, home: /srv/svc, password_lock: true"
    );
    host.sh("test -f /srv/svc/.profile && rm -r /srv/svc");
    it.changes(r#"user("svc", groups=[], expires=-1, password='$6$s$other')"#);
    assert_eq!(
        host.sh("id -Gn svc; stat -c %U /srv/svc/.profile; getent shadow svc | cut -d: -f2,8"),
        "svc\nsvc\n!$6$s$other:"
    );

    let keyed =
        it.changes(r#"user("svc", generate_ssh_key=true, ssh_key_type="ed25519", password_expire_max=90)"#);
    assert_eq!(
        keyed["result"]["ssh_public_key"],
        host.sh("runuser -u svc -- ssh-keygen -yf ~svc/.ssh/id_ed25519")
    );

    it.refuses(r#"user("--help")"#, "cannot be the name of a user");
    it.refuses(r#"user("svc", password="plain")"#, "takes a hash");
    it.refuses(r#"user("svc", comment="a\nb")"#, "cannot hold a colon or a control character");
    it.changes(r#"user("svc", state="absent", remove=true)"#);
    it.changes(r#"group("games", state="absent", force=true)"#);
    assert!(!host.succeeds("getent passwd svc || getent group games || test -e /srv/svc"));
}
