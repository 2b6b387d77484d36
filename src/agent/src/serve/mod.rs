//! The agent's side of the protocol: one thread reads frames, and each busy lane has another.

mod exchange;
mod lanes;
mod outbox;
mod pulse;
mod receipts;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;

use self::lanes::Lanes;
use self::outbox::Outbox;
use self::pulse::Pulse;
use crate::protocol::{self, GREETING, ToAgent};

/// Modules recurse into regular expressions and nested arguments. Untouched stack costs no memory.
const LANE_STACK_BYTES: usize = 8 << 20;

/// Serves requests until stdin ends, then waits for those that are running.
pub fn serve() -> io::Result<()> {
    // Std's own stdout would flush at every newline in a frame.
    let outbox = Arc::new(Outbox::new(File::from(io::stdout().as_fd().try_clone_to_owned()?)));
    let lanes = Arc::<Lanes>::default();
    let pulse = Pulse::default();
    let mut input = BufReader::with_capacity(64 << 10, pulse.listen_to(io::stdin().lock()));
    outbox.write(GREETING)?;

    thread::scope(|scope| {
        let (lanes, outbox) = (&lanes, &outbox);
        let mut receive = || {
            while let Some(message) = read_message(&mut input)? {
                match message {
                    ToAgent::Run(id, request) => {
                        let lane = request.lane;
                        if lanes.enqueue(id, *request) {
                            let worker = thread::Builder::new().stack_size(LANE_STACK_BYTES);
                            worker.spawn_scoped(scope, move || exchange::work(lanes, outbox, lane))?;
                        }
                    }
                    ToAgent::Chunk(id, bytes) => lanes.deliver(id, bytes),
                    ToAgent::Halt(lane) => lanes.halt(lane),
                    ToAgent::Kill(lane) => lanes.kill(lane),
                    ToAgent::Pulse => pulse.keep_up(lanes, outbox)?,
                    ToAgent::Discard(run) => receipts::discard(&run),
                }
            }
            Ok(())
        };
        let ended = receive();
        lanes.shut_down();
        ended
    })
}

fn read_message(input: &mut impl BufRead) -> io::Result<Option<ToAgent>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut header = [0; 4];
    input.read_exact(&mut header).map_err(|_| cut_off())?;
    let length = protocol::body_length(header).map_err(io::Error::other)?;
    let mut body = Vec::with_capacity(length);
    if input.take(length as u64).read_to_end(&mut body)? < length {
        return Err(cut_off());
    }
    protocol::decode(&body).map(Some).map_err(io::Error::other)
}

fn cut_off() -> io::Error {
    io::Error::other("the input ended in the middle of a message")
}
