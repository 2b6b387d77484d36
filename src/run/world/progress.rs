//! `run.batch` and `run.play_hosts`. Only one play is under way at a time.

use std::sync::Arc;

use super::World;
use crate::value::{self, Value};

#[derive(Default)]
pub(super) struct Progress {
    hosts: Vec<Arc<str>>,
    batch: Option<Value>,
    /// Made when they are first read.
    listed: Option<Value>,
    run: Option<Value>,
}

impl World {
    pub fn set_play_hosts(&self, hosts: &[Arc<str>]) {
        self.advance(|progress| *progress = Progress { hosts: hosts.into(), ..Progress::default() });
    }

    pub fn leave_play(&self) {
        self.set_play_hosts(&[]);
    }

    pub fn drop_from_play(&self, host: &str) {
        self.advance(|progress| {
            progress.hosts.retain(|other| **other != *host);
            progress.listed = None;
        });
    }

    pub fn set_batch(&self, index: usize, count: usize, hosts: &[Arc<str>]) {
        self.advance(|progress| progress.batch = Some(batch(index, count, hosts)));
    }

    fn advance(&self, change: impl FnOnce(&mut Progress)) {
        let state = &mut *self.state();
        // A variable may have been made from it.
        if state.progress.run.take().is_some() {
            state.resolved.clear();
        }
        change(&mut state.progress);
    }

    pub(super) fn run_now(&self) -> Value {
        let Progress { hosts, batch: current, listed, run } = &mut self.state().progress;
        let whole = || {
            let listed = listed.get_or_insert_with(|| hosts.iter().collect()).clone();
            let current = current.clone().unwrap_or_else(|| batch(0, 0, &[]));
            let changing = [("play_hosts".into(), listed), ("batch".into(), current)];
            Value::from_pairs(value::entries(&self.run).into_iter().flatten().chain(changing))
        };
        run.get_or_insert_with(whole).clone()
    }
}

fn batch(index: usize, count: usize, hosts: &[Arc<str>]) -> Value {
    Value::from_pairs([
        ("index", index.into()),
        ("count", count.into()),
        ("hosts", hosts.iter().collect::<Value>()),
    ])
}
