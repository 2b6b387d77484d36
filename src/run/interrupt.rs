use tokio::sync::watch;

/// Counts Ctrl-C and SIGTERM. The first asks the run to wind down; the second forces it.
#[derive(Clone, Default)]
pub struct Interrupt(watch::Sender<u8>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.send_modify(|signals| *signals = signals.saturating_add(1));
    }

    /// Asks the run to wind down, but never forces it.
    pub fn raise_first(&self) {
        self.0.send_modify(|signals| *signals = (*signals).max(1));
    }

    pub(super) fn requested(&self) -> bool {
        *self.0.borrow() > 0
    }

    pub(super) async fn request(&self) {
        self.reach(1).await;
    }

    pub(super) async fn force(&self) {
        self.reach(2).await;
    }

    async fn reach(&self, count: u8) {
        // The wait fails only when every sender is gone, and `self` is one.
        let _ = self.0.subscribe().wait_for(|signals| *signals >= count).await;
    }
}
