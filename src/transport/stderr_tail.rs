//! The last of what a process wrote to stderr, kept to explain its end.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;

const KEPT_BYTES: usize = 4096;

/// How long stderr may lag behind the end of stdout. A leftover process can hold it open for ever.
const LAG: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub struct StderrTail(watch::Receiver<Vec<u8>>);

impl StderrTail {
    /// Keeps reading in the background, so that the process never blocks on it.
    pub fn follow(mut stderr: impl AsyncRead + Unpin + 'static) -> Self {
        let (tail, receiver) = watch::channel(vec![]);
        tokio::task::spawn_local(async move {
            let mut piece = [0; 1024];
            while let Ok(length @ 1..) = stderr.read(&mut piece).await {
                tail.send_modify(|tail| keep_last(tail, &piece[..length]));
            }
        });
        Self(receiver)
    }

    /// Resolves once `text` has appeared more than `times` times, which may be never.
    pub async fn repeats(&mut self, text: &str, times: usize) {
        let enough = |tail: &Vec<u8>| String::from_utf8_lossy(tail).matches(text).count() > times;
        if self.0.wait_for(enough).await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    /// The text, and whether the process closed stderr. Waits a moment for that.
    pub async fn final_output(&self) -> (String, bool) {
        let mut tail = self.0.clone();
        let ended = tokio::time::timeout(LAG, tail.wait_for(|_| false)).await.is_ok();
        (tidy(&tail.borrow()), ended)
    }
}

pub fn keep_last(tail: &mut Vec<u8>, more: &[u8]) {
    tail.extend_from_slice(more);
    tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
}

/// Without carriage returns and blank lines.
pub fn tidy(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
