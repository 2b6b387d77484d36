//! The agent's side of the protocol: one thread reads frames, and each busy lane has another.

mod crash;
mod crew;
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

use self::crew::Crew;
use self::lanes::Lanes;
use self::outbox::Outbox;
use self::pulse::Pulse;
use crate::protocol::{self, GREETING, NUDGE, ToAgent};

/// Serves requests until stdin ends, then waits for those that are running.
pub fn serve() -> io::Result<()> {
    // Std's own stdout would flush at every newline in a frame.
    let outbox = Outbox::new(File::from(io::stdout().as_fd().try_clone_to_owned()?))?;
    crash::report_to(Arc::clone(&outbox));
    let lanes = Arc::<Lanes>::default();
    let pulse = Pulse::default();
    let mut input = BufReader::with_capacity(64 << 10, pulse.listen_to(io::stdin().lock()));
    outbox.write(GREETING)?;

    let crew = Crew::new(|lane| exchange::work(&lanes, &outbox, lane));
    thread::scope(|scope| {
        let mut receive = || {
            while let Some(message) = read_message(&mut input)? {
                match message {
                    ToAgent::Run(id, request) => {
                        let lane = request.lane;
                        if lanes.enqueue(id, *request) {
                            crew.assign(lane, scope)?;
                        }
                    }
                    ToAgent::Chunk(id, bytes) => lanes.deliver(id, bytes),
                    ToAgent::Halt(lane) => lanes.halt(lane),
                    ToAgent::Kill(lane) => lanes.kill(lane),
                    ToAgent::Pulse => pulse.keep_up(&lanes, &outbox)?,
                    ToAgent::Discard(run) => receipts::discard(&run),
                }
            }
            Ok(())
        };
        let ended = receive();
        lanes.shut_down();
        crew.dismiss();
        ended
    })
}

fn read_message(input: &mut impl BufRead) -> io::Result<Option<ToAgent>> {
    loop {
        match input.fill_buf()?.first() {
            None => return Ok(None),
            Some(&NUDGE) => input.consume(1),
            Some(_) => break,
        }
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
