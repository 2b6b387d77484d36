use crate::lint::Linter;
use crate::lint::outage::{self, Outage};
use crate::lint::rule::rule;

rule! {
    /// A rollout stops or restarts a quorum service, and goes on to the next host with no wait for health.
    ///
    /// A unit counts as started well before its member has caught up, and one that crashes a moment later stops
    /// nothing. The rollout then takes down one member after another. A rollout is a play whose hosts take turns,
    /// or a loop that aims at each host with `on` or `hosts`. The steps and services are those of `quorum-at-once`.
    ///
    /// These count as a wait: `until`; `retries` on a read, a command or a block; `wait_for` a port or path;
    /// `etcdctl("health")` with `wait`, or whose result is kept; a command with `health`, `readyz` or `isready` in
    /// a word; a Kubernetes `wait`; and a prompt. A `pause` for a time does not. Under `throttle 1` the wait must
    /// be inside the throttle, and for a handler it must be in a handler or after a `flush`.
    ///
    /// ```play
    /// play "Restart" {
    ///   hosts "etcd"
    ///   serial 1
    ///   service("etcd", state="restarted")
    ///   pause(10s)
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
    ///   etcdctl("health", cluster=true) until result.healthy retries 30 delay 2s
    /// }
    /// ```
    name: "quorum-without-wait",
    is_hazard: true,
}

fn check(linter: &Linter) {
    outage::report(linter, |outage, service| {
        let help = match outage {
            Outage::AtOnce => return None,
            Outage::Unawaited => "follow it with a check of its health, under `until` and `retries`",
            Outage::AwaitedTooLate => {
                "the wait is outside the throttle; put both in one `do { … } throttle 1`"
            }
        };
        Some((format!("the next host takes {service} down before this one is known to be healthy"), help))
    });
}
