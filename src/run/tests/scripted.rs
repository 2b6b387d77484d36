//! Hosts that act out `command("NAME WORD…")`.
//!
//! A word is a number of seconds, `fail`, `flaky` (fails twice, then succeeds), `broken` (fails until the
//! hosts are repaired), `lose` (the link breaks) or `die` (the agent does, the first time).
//! Its `stdout` is the host, and its `stderr` counts the times that it has run there.
//! Written `host=word`, it holds for that host alone. A host whose name starts with `down` is unreachable.

use std::cell::{Cell, OnceCell, RefCell};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use rollplay_agent::protocol::{Reply, Request};
use tokio::time::{Instant, sleep};

use crate::simulate::network::Hosts;
use crate::transport;

#[derive(Debug, Clone)]
pub struct Work {
    pub host: String,
    pub name: String,
    pub start: u64,
    pub end: u64,
    pub readonly: bool,
    pub failed: bool,
    /// Its words that start with `=`, without that.
    pub values: Vec<String>,
}

#[derive(Default)]
pub struct Scripted {
    epoch: OnceCell<Instant>,
    pub work: RefCell<Vec<Work>>,
    is_repaired: Cell<bool>,
}

impl Scripted {
    /// In seconds since it was first asked.
    pub fn now(&self) -> u64 {
        self.epoch.get_or_init(Instant::now).elapsed().as_secs()
    }

    pub fn repair(&self) {
        self.is_repaired.set(true);
    }

    async fn act(&self, host: &str, request: &Request) -> Option<Reply> {
        let line: Vec<&str> =
            request.args["cmd"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        let own = format!("{host}=");
        let words: Vec<&str> = line[1..].iter().map(|word| word.strip_prefix(&own).unwrap_or(word)).collect();
        let seconds = words.iter().rev().find_map(|word| word.parse().ok()).unwrap_or(0);
        let allowed = request.timeout_ms.map_or(u64::MAX, |millis| millis.div_ceil(1000) - 1);
        let earlier =
            self.work.borrow().iter().filter(|work| work.host == host && work.name == line[0]).count();
        let failed = words.contains(&"fail")
            || words.contains(&"flaky") && earlier < 2
            || words.contains(&"broken") && !self.is_repaired.get()
            || seconds > allowed;
        let (start, length, readonly) = (self.now(), seconds.min(allowed), request.readonly);
        let values = words.iter().filter_map(|word| word.strip_prefix('=')).map(str::to_owned).collect();
        let work = Work {
            host: host.into(),
            name: line[0].into(),
            start,
            end: start + length,
            readonly,
            failed,
            values,
        };
        self.work.borrow_mut().push(work);
        sleep(Duration::from_secs(length)).await;

        if words.contains(&"lose") || words.contains(&"die") && earlier == 0 {
            return None;
        }
        let attempt = (earlier + 1).to_string();
        let fields = serde_json::json!({"rc": u8::from(failed), "stdout": host, "stderr": attempt});
        Some(Reply {
            changed: !readonly,
            failure: failed.then(|| format!("{} failed", line[0])),
            fields: fields.as_object().unwrap().clone(),
            ..Reply::default()
        })
    }
}

impl Hosts for Scripted {
    fn perform<'a>(&'a self, host: &'a str, work: &'a transport::Work) -> LocalBoxFuture<'a, Option<Reply>> {
        Box::pin(self.act(host, &work.request))
    }

    fn is_reachable(&self, host: &str) -> bool {
        !host.starts_with("down")
    }
}
