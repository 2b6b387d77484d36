//! How much of what a host says about one step is passed on to be shown.

use std::time::Instant;

use rollplay_agent::protocol::{Reply, Request, TRANSFER_PROGRESS_INTERVAL};

const LIVE_BYTES: usize = 16 << 20;
/// What a piece of output costs while it waits in a queue, however short it is.
const PIECE_BYTES: usize = 64;
const END_OF_LIVE_OUTPUT: &[u8] = b"\n[no more of this step's output is shown while it runs]\n";

const FAILURE_BYTES: usize = 1 << 20;
const DIFF_LINES: usize = 1_000_000;

pub struct OutputLimit {
    /// `None` if live output was not asked for, or has been cut off.
    live_bytes: Option<usize>,
    diffs: bool,
    last_progress: Option<Instant>,
}

impl OutputLimit {
    pub fn of(request: &Request) -> Self {
        Self { live_bytes: request.stream.then_some(LIVE_BYTES), diffs: request.diff, last_progress: None }
    }

    /// What to show for this piece of live output.
    pub fn admit(&mut self, piece: Vec<u8>) -> Option<Vec<u8>> {
        self.live_bytes = self.live_bytes?.checked_sub(piece.len() + PIECE_BYTES);
        Some(if self.live_bytes.is_some() { piece } else { END_OF_LIVE_OUTPUT.into() })
    }

    /// Whether to show how far a transfer has come.
    pub fn admit_progress(&mut self) -> bool {
        self.last_progress.take_if(|last| last.elapsed() >= TRANSFER_PROGRESS_INTERVAL / 2);
        let is_due = self.last_progress.is_none();
        self.last_progress.get_or_insert_with(Instant::now);
        is_due
    }

    pub fn trim(&self, reply: &mut Reply) {
        if let Some(failure) = reply.failure.as_mut().filter(|failure| failure.len() > FAILURE_BYTES) {
            // Between words, as half of a secret would not be masked.
            let head = &failure[..failure.floor_char_boundary(FAILURE_BYTES)];
            let kept = head.trim_end_matches(|character: char| !character.is_whitespace());
            *failure = format!("{kept}[{} more bytes left out]", failure.len() - kept.len());
        }
        let lines = |text: &str| 1 + text.matches('\n').take(DIFF_LINES).count();
        if !self.diffs {
            reply.diffs.clear();
        } else if reply.diffs.iter().map(|diff| lines(&diff.before) + lines(&diff.after)).sum::<usize>()
            > DIFF_LINES
        {
            reply.drop_diff_contents();
        }
    }
}
