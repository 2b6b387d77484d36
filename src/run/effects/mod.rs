//! All that a run takes from the controller itself: lookups, the clock, chance and local files.
//!
//! With [`crate::transport::Transport`], which leads to the hosts, this is all that a simulation has to replace.

mod evaluation;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use indexmap::IndexMap;
use tokio::sync::Semaphore;

pub use self::evaluation::{Evaluation, Remembered};
use super::Question;
use crate::diag::{Diagnostic, Span};
use crate::expr::jinja::{Found, Query};
use crate::expr::outside::Draw;
use crate::graph::Step;
use crate::transport::{Work, off_thread};
use crate::value::{Secrets, Value};

/// Each may be a process with two pipes, which count against the limit on open files.
const MOST_LOOKUPS_AT_ONCE: usize = 64;

/// What only `rollplay test` has.
pub trait Simulation {
    /// One of a test's own steps.
    fn perform(
        &self,
        step: &Step,
        span: &Span,
        arguments: &IndexMap<&str, Value>,
    ) -> Result<Value, Diagnostic>;

    /// What the operator types.
    fn answer(&self, question: &Question) -> Result<String, String>;

    /// An expression has failed, whether or not a `rescue` takes that.
    fn note_mistake(&self, host: &str, error: &Diagnostic);
}

pub trait Effects {
    fn simulation(&self) -> Option<&dyn Simulation> {
        None
    }

    fn draw(&self) -> Draw {
        Draw::fresh()
    }

    fn look_up(&self, query: Query) -> LocalBoxFuture<'_, Found>;

    /// For an expression with very many lookups, which would otherwise be evaluated anew after each.
    fn look_up_at_once(&self, _: &Query) -> Option<Found> {
        None
    }

    /// A file or a directory, as the uploads of a request.
    fn upload<'a>(&'a self, path: &'a Path) -> LocalBoxFuture<'a, Result<Work, String>> {
        Box::pin(async {
            let mut work = Work::default();
            work.attach_path(path).await.map(|()| work)
        })
    }

    /// When the file, or anything in the directory, was last written or put in its place. No tool can set this time.
    fn last_changed(&self, path: PathBuf) -> LocalBoxFuture<'_, Option<i64>> {
        let newest = move || {
            let entries = walkdir::WalkDir::new(&path).follow_links(true).into_iter().flatten();
            let all = entries.filter_map(|entry| entry.metadata().ok()).chain(path.symlink_metadata());
            all.map(|file| file.ctime().saturating_mul(1000).saturating_add(file.ctime_nsec() / 1_000_000))
                .max()
        };
        off_thread(newest).map(|found| found.ok()?).boxed_local()
    }
}

/// The real controller.
pub struct System {
    lookups: Semaphore,
}

impl Default for System {
    fn default() -> Self {
        Self { lookups: Semaphore::new(MOST_LOOKUPS_AT_ONCE) }
    }
}

impl Effects for System {
    fn look_up(&self, query: Query) -> LocalBoxFuture<'_, Found> {
        Box::pin(async {
            let (_permit, secrets) = (self.lookups.acquire().await, Secrets::current());
            let perform = move || {
                let _run = secrets.enter();
                query.perform()
            };
            tokio::task::spawn_blocking(perform).await.unwrap_or_else(|error| Found {
                values: Err(Diagnostic::error("evaluation", error.to_string())),
                decrypted: false,
            })
        })
    }

    fn look_up_at_once(&self, query: &Query) -> Option<Found> {
        Some(query.perform())
    }
}
