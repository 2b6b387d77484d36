//! `git` with a real sshd and GnuPG.

use crate::converge::{Converge, assert_says};
use crate::harness::Lab;

const ORIGIN: &str = "
    set -e
    ssh-keygen -qt ed25519 -N '' -f '/root/deploy key'
    cat '/root/deploy key.pub' >>/root/.ssh/authorized_keys
    gpg --batch --quiet --passphrase '' --quick-generate-key lab@example.invalid ed25519
    git init -qb main /opt/origin
    cd /opt/origin
    echo signed >file
    git add file
    git -c user.name=Lab -c user.email=lab@example.invalid -c user.signingKey=lab@example.invalid commit -qS -m one
    gpg --list-keys --with-colons | awk -F: '$1 == \"fpr\" { print $10 }'
";

#[test]
fn a_signed_commit_comes_over_ssh() {
    let lab = Lab::of(1).boot();
    let on = Converge { lab: &lab, host: lab.host(1), snapshot: "ls -R /srv" };
    let signer = on.host.sh(ORIGIN);
    let git = |more: &str| {
        format!(r#"git("root@localhost:/opt/origin", dest="/srv/app", key_file="~/deploy key", {more})"#)
    };
    on.refuses(&git("depth=1"), "Host key verification failed");
    let signed_by =
        |key: &str| git(&format!(r#"accept_newhostkey=true, verify_commit=true, gpg_allowlist="{key}""#));
    assert_says(&on.step(&signed_by("0123"), &[]), "not in `gpg_allowlist`");
    assert!(!on.host.succeeds("test -e /srv/app/file"));
    on.changes(&signed_by(&signer));
    assert_eq!(on.host.sh("cat /srv/app/file"), "signed");
}
