//! `package` and `package_info` against real dnf and apt.
#![allow(clippy::unwrap_used)]

mod apt;
mod dnf;
mod repositories;
mod shared;

use std::process::{Child, Stdio};

use crate::converge::{Converge, assert_says};
use crate::harness::{Family, Lab, wait_until};

fn on(lab: &Lab, family: Family) -> Converge<'_> {
    let snapshot = match family {
        Family::RedHat => "rpm -qa | sort; find /etc -name 'lab-*' | sort",
        Family::Debian | Family::Python => {
            "dpkg -l; find /etc /usr/sbin -name 'lab-*' -o -name 'policy-rc.d*' | sort
             find /var/lib/apt/lists /var/cache/apt/archives -name '*Packages*' -o -name '*.deb' | sort"
        }
    };
    Converge { lab, host: lab.host(1), snapshot }
}

/// Runs `take`, a script that takes a lock and then keeps it for as long as /run/holding exists.
fn hold(it: &Converge, take: &str) -> Child {
    let holder = it.host.command(take).stdout(Stdio::null()).spawn();
    wait_until("the lock is taken", || it.host.succeeds("test -e /run/holding"));
    holder.unwrap()
}

/// While `holder` has the lock, a step gives up after `lock_timeout`, or else waits and then does its work.
fn waits_for(it: &Converge, mut holder: Child, call: &str) -> serde_json::Value {
    let with_short_timeout = call.replace(')', ", lock_timeout=1ms)");
    assert_says(&it.step(&with_short_timeout, &[]), "the package lock is still held after 1ms");

    // Each attempt starts by reading the database, which these wrappers count.
    it.host.sh("rm -f /run/attempts; for name in rpm dpkg-query; do
        printf '#!/bin/sh\\necho >>/run/attempts\\nexec /usr/bin/%s \"$@\"\\n' $name >/usr/local/bin/$name
        chmod +x /usr/local/bin/$name; done");
    let waiting = it.play(&[call]).spawn();
    wait_until("the step tries again", || it.host.succeeds("test $(wc -l </run/attempts) -ge 4"));
    it.host.sh("rm /run/holding /usr/local/bin/{rpm,dpkg-query}");
    assert!(holder.wait().is_ok_and(|status| status.success()));
    waiting.wait().exits(0).step(&it.host.name, "0")
}
