use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::watch;

/// Counts Ctrl-C and SIGTERM. The first asks the run to stop gracefully; the second forces it.
#[derive(Clone, Default)]
pub struct Interrupt {
    signals: watch::Sender<u8>,
    stop: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn raise(&self) {
        self.signals.send_modify(|signals| *signals = signals.saturating_add(1));
    }

    /// Asks the run to stop gracefully, but never forces it.
    pub fn raise_first(&self) {
        self.signals.send_modify(|signals| *signals = (*signals).max(1));
    }

    /// Gentler than a signal: hosts under way finish their turn.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub(super) fn requested(&self) -> bool {
        *self.signals.borrow() > 0
    }

    pub(super) async fn request(&self) {
        self.reach(1).await;
    }

    pub(super) async fn force(&self) {
        self.reach(2).await;
    }

    async fn reach(&self, count: u8) {
        // The wait fails only when every sender is gone, and `self` is one.
        let _ = self.signals.subscribe().wait_for(|signals| *signals >= count).await;
    }
}
