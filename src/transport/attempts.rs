//! Connections by key, each made once however many callers ask at the same time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};
use tokio::task::{AbortHandle, spawn_local};

use super::ConnectError;

type Made<T> = Result<Rc<T>, ConnectError>;
type Attempt<T> = Shared<LocalBoxFuture<'static, Made<T>>>;
type Table<K, T> = HashMap<K, (Attempt<T>, AbortHandle)>;

pub struct Attempts<K, T> {
    /// `None` once closed.
    attempts: RefCell<Option<Table<K, T>>>,
}

impl<K: Hash + Eq, T: 'static> Attempts<K, T> {
    pub fn new() -> Self {
        Self { attempts: RefCell::new(Some(HashMap::new())) }
    }

    /// Joins the attempt under way or takes its result, unless it failed or is no longer `alive`.
    pub async fn get(
        &self,
        key: K,
        alive: impl Fn(&T) -> bool,
        make: impl Future<Output = Made<T>> + 'static,
    ) -> Made<T> {
        let attempt = {
            let mut attempts = self.attempts.borrow_mut();
            let attempts = attempts.as_mut().ok_or_else(closed)?;
            if let Some((attempt, _)) = attempts.get(&key).filter(|(attempt, _)| is_usable(attempt, &alive)) {
                attempt.clone()
            } else {
                // A task of its own, so that a caller who gives up does not stall the others.
                let task = spawn_local(make);
                let abort = task.abort_handle();
                let attempt = task.map(|made| made.unwrap_or_else(|_| Err(closed()))).boxed_local().shared();
                attempts.insert(key, (attempt.clone(), abort));
                attempt
            }
        };
        attempt.await
    }

    /// Whether [`Self::get`] would make nothing.
    pub fn has(&self, key: &K, alive: impl Fn(&T) -> bool) -> bool {
        self.attempts
            .borrow()
            .as_ref()
            .is_none_or(|attempts| attempts.get(key).is_some_and(|(attempt, _)| is_usable(attempt, alive)))
    }

    /// Shows what has been made, and `None` for an attempt that is under way.
    pub fn for_each(&self, mut visit: impl FnMut(&K, Option<Rc<T>>)) {
        for (key, (attempt, _)) in self.attempts.borrow().iter().flatten() {
            if let Ok(made) = attempt.clone().now_or_never().transpose() {
                visit(key, made);
            }
        }
    }

    pub fn forget(&self, is_unwanted: impl Fn(&K) -> bool) {
        self.attempts
            .borrow_mut()
            .iter_mut()
            .for_each(|attempts| attempts.retain(|key, _| !is_unwanted(key)));
    }

    /// Gives up what is under way, refuses more, and hands over what was made.
    pub async fn close(&self) -> Vec<Rc<T>> {
        let attempts = self.attempts.take().unwrap_or_default();
        for (_, task) in attempts.values() {
            task.abort();
        }
        let mut made = vec![];
        for (attempt, _) in attempts.into_values() {
            made.extend(attempt.await);
        }
        made
    }
}

fn is_usable<T>(attempt: &Attempt<T>, alive: impl Fn(&T) -> bool) -> bool {
    attempt.clone().now_or_never().is_none_or(|made| made.is_ok_and(|made| alive(&made)))
}

fn closed() -> ConnectError {
    ConnectError::Unreachable("the run is ending".into())
}
