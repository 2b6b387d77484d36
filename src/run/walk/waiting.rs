//! Waits that an interrupt or a `timeout` can end, and during which another host may use the fork.

use std::future::pending;
use std::sync::Arc;

use tokio::sync::Notify;

use super::{Context, Walker};
use crate::diag::{Diagnostic, Span};
use crate::run::event::Event;
use crate::run::halt::{Cause, Flow, Halt};
use crate::value::Duration;

impl Walker {
    pub async fn take_fork(&mut self) {
        if let Some(forks) = &self.run.forks {
            self.fork = Arc::clone(forks).acquire_owned().await.ok();
        }
    }

    /// Waits for the future whatever happens, without holding a fork.
    pub async fn idle<T>(&mut self, future: impl Future<Output = T>) -> T {
        let had_fork = self.fork.take().is_some();
        let output = future.await;
        if had_fork {
            self.take_fork().await;
        }
        output
    }

    pub async fn wait<T>(
        &mut self,
        future: impl Future<Output = T>,
        span: &'static Span,
        cx: &Context,
    ) -> Flow<T> {
        let interrupt = self.run.interrupt.clone();
        let expiry = async {
            let Some(deadline) = cx.deadline else { return pending().await };
            tokio::time::sleep_until(deadline.at).await;
            deadline
        };
        let race = async {
            tokio::select! {
                biased;
                () = interrupt.request(), if !cx.cleanup => Err(None),
                output = future => Ok(output),
                deadline = expiry => Err(Some(deadline)),
            }
        };
        match self.idle(race).await {
            Ok(output) => self.check_interrupt(cx).await.map(|()| output),
            Err(Some(deadline)) => {
                self.fail(Cause::Step, Diagnostic::error("timeout", deadline.error_message()), span, cx).await
            }
            Err(None) => Err(Halt::Interrupted),
        }
    }

    pub async fn sleep(&mut self, length: Duration, span: &'static Span, cx: &Context) -> Flow<()> {
        self.wait(tokio::time::sleep(length.std()), span, cx).await
    }

    /// Returns while `ready` holds. Whoever can make it hold must ring the run's bell.
    pub async fn wait_until(
        &mut self,
        at: &'static str,
        span: &'static Span,
        cx: &Context,
        ready: impl Fn() -> bool,
    ) -> Flow<()> {
        self.wait_until_called(at, span, cx, &Notify::new(), ready).await
    }

    /// The same, but `call` can also wake it, and leaves the others asleep.
    pub async fn wait_until_called(
        &mut self,
        at: &'static str,
        span: &'static Span,
        cx: &Context,
        call: &Notify,
        ready: impl Fn() -> bool,
    ) -> Flow<()> {
        if ready() {
            return Ok(());
        }
        self.run.emit(Event::HostWaiting { host: self.host().to_string(), at });
        // A host is busy for as long as a job of its own is.
        let participant = self.participant.clone().filter(|_| !cx.in_job && at != "await");
        let _waiting = participant.as_ref().map(|participant| participant.begin_waiting());
        // Getting the fork back takes time, in which another host may have taken what was ready.
        while !ready() {
            let run = std::rc::Rc::clone(&self.run);
            let woken = async {
                while !ready() {
                    tokio::select! { biased; () = call.notified() => {}, () = run.wakeup.notified() => {} }
                }
            };
            self.wait(woken, span, cx).await?;
        }
        Ok(())
    }
}
