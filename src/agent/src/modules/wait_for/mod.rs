#[cfg(feature = "host")]
mod connections;
#[cfg(feature = "host")]
mod run;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::schema::{Pattern, Seconds};

crate::module! {
    /// Waits for a TCP port or a path, or with neither, for `timeout`.
    ///
    /// A dry run looks once. If the wait is not over then, the result is unknown.
    name: "wait_for",
    effect: Read,
    rules: [AtMostOne(&["port", "path"]), RequiredIf("state", "drained", &["port"])],
    params: Args {
        /// The port to connect to.
        port: Option<u16>,
        /// The name or address that has the port, as the step's host sees it.
        host: String = "127.0.0.1",
        /// The path to look for.
        path: Option<PathBuf>,
        /// Also wait for this in the file, or in what the port sends. `^` and `$` match at each line.
        search_regex: Option<Pattern>,
        /// `started` waits until the port or path is there, and `stopped` until it is not. `drained` waits
        /// until a port of this host has no connections.
        state: State = "started",
        /// How long to wait before the first look.
        delay: Seconds = 0s,
        /// How long to wait between looks.
        sleep: Seconds = 1s,
        /// When to give up, counted from the start of the step.
        timeout: Seconds = 5m,
        /// How long one attempt to connect may take.
        connect_timeout: Seconds = 5s,
        /// For `drained`, the hosts whose connections do not count.
        exclude_hosts: Vec<String> = [],
        /// For `drained`, the TCP states that count.
        active_connection_states: Vec<TcpState> =
            ["ESTABLISHED", "FIN_WAIT1", "FIN_WAIT2", "SYN_RECV", "SYN_SENT", "TIME_WAIT"],
        /// The failure's message, in place of the usual one.
        msg: Option<String>,
    },
    result: Waited {
        /// How many whole seconds the wait took.
        elapsed: u64,
        /// The `state` that was reached.
        state: String,
        /// The `port`, if one was given.
        port: Option<u16>,
        /// The `path`, if one was given.
        path: Option<PathBuf>,
        /// The groups of `search_regex`. One that took no part in the match is empty.
        match_groups: Vec<String>,
        /// Its named groups.
        match_groupdict: BTreeMap<String, String>,
    },
}

crate::choice! {
    pub enum State {
        Started = "started" | "present",
        Stopped = "stopped" | "absent",
        Drained = "drained",
    }
}

crate::choice! {
    /// In the kernel's order.
    pub enum TcpState {
        Established = "ESTABLISHED",
        SynSent = "SYN_SENT",
        SynReceived = "SYN_RECV",
        FinWait1 = "FIN_WAIT1",
        FinWait2 = "FIN_WAIT2",
        TimeWait = "TIME_WAIT",
        Close = "CLOSE",
        CloseWait = "CLOSE_WAIT",
        LastAck = "LAST_ACK",
    }
}
