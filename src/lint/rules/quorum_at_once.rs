use crate::lint::Linter;
use crate::lint::outage::{self, Outage};
use crate::lint::rule::rule;

rule! {
    /// A quorum service is stopped or restarted on several hosts at once.
    ///
    /// The cluster stops serving when half of its members are down. The rule sees `service`, and `systemctl`,
    /// `service`, `docker`, `podman`, `pkill` and `killall` in a `command` or `shell`. It follows the unit's name
    /// through inputs' defaults, loops and parameters, and the step through calls and handlers. It also sees
    /// `etcdctl("defrag")`, and `reboot` in a play whose `hosts` has the service's name in it.
    ///
    /// Hosts take turns under `serial 1`, `window 1` or `throttle 1`; a size that is not known is taken to be 1.
    /// Only one host is at stake under `once`, `on` a fixed host, or `when host.name == …`, and in a play whose
    /// `hosts` is `etcd[0]`, a list of one, or a name that has a dot or ends in a digit.
    ///
    /// The services are `etcd` and `etcd_container`. A comment such as `# quorum(consul, zookeeper)`, in the
    /// playbook or a library that it uses, adds to them, and `check --quorum-services` replaces them.
    ///
    /// ```play
    /// play "Restart" {
    ///   hosts "etcd"
    ///   service("etcd", state="restarted")
    /// }
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// play "Restart" {
    ///   hosts "etcd"
    ///   serial 1
    ///   service("etcd", state="restarted")
    ///   etcdctl("health", wait=2m)
    /// }
    /// ```
    name: "quorum-at-once",
    is_hazard: true,
}

fn check(linter: &Linter) {
    outage::report(linter, |outage, service| {
        let help = "go one host at a time, with `serial 1` or `throttle 1`, and wait for health after each";
        (outage == Outage::AtOnce).then(|| {
            (format!("this can take {service} down on several hosts at once, and cost it its quorum"), help)
        })
    });
}
