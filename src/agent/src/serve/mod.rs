//! The agent's side of the protocol: one thread reads frames, and each busy lane has another.

mod crash;
mod exchange;
mod heartbeat;
mod lanes;
mod outbox;
mod receipts;
mod worker_pool;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use self::heartbeat::Heartbeat;
use self::lanes::Lanes;
use self::outbox::Outbox;
use self::worker_pool::WorkerPool;
use crate::host::Chunk;
use crate::protocol::{self, BorrowedMessage, CHUNK_BYTES, GREETING, PADDING_BYTE, ToAgent};

pub fn main() -> ExitCode {
    if std::env::args_os().len() > 1 {
        eprintln!("rollplay-agent takes no arguments: rollplay starts it, and speaks to it over stdin");
        return ExitCode::from(2);
    }
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("rollplay-agent: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Serves requests until stdin ends, then waits for those that are running.
fn serve() -> io::Result<()> {
    // Std's own stdout would flush at every newline in a frame.
    let outbox = Outbox::new(File::from(io::stdout().as_fd().try_clone_to_owned()?))?;
    crash::report_to(Arc::clone(&outbox));
    let lanes = Arc::<Lanes>::default();
    let heartbeat = Heartbeat::default();
    let mut input = BufReader::with_capacity(64 << 10, heartbeat.listen_to(io::stdin().lock()));
    outbox.write(GREETING)?;

    let worker_pool = WorkerPool::new(|lane| exchange::work(&lanes, &outbox, lane));
    thread::scope(|scope| {
        let deliver = |id, chunk| heartbeat.while_paused(|| lanes.deliver(id, chunk));
        let mut receive = || {
            while let Some(body) = read_frame(&mut input)? {
                if body.len() > CHUNK_BYTES
                    && let Ok(BorrowedMessage::Chunk(id, bytes)) = protocol::decode(&body)
                    && bytes.as_ptr_range().end == body.as_ptr_range().end
                {
                    deliver(id, Chunk { start: body.len() - bytes.len(), buffer: body });
                    continue;
                }
                match protocol::decode(&body).map_err(io::Error::other)? {
                    ToAgent::Run(id, request) => {
                        let lane = request.lane;
                        if lanes.enqueue(id, *request) {
                            worker_pool.assign(lane, scope)?;
                        }
                    }
                    ToAgent::Chunk(id, buffer) => deliver(id, Chunk { buffer, start: 0 }),
                    ToAgent::Halt(lane) => lanes.halt(lane),
                    ToAgent::Kill(lane) => lanes.kill(lane),
                    ToAgent::Decide(lane, step, runs) => lanes.deliver_decision(lane, step, runs),
                    ToAgent::Heartbeat => heartbeat.keep_up(&lanes, &outbox)?,
                    ToAgent::Discard(run) => receipts::discard(&run),
                }
            }
            Ok(())
        };
        let ended = receive();
        lanes.shut_down();
        worker_pool.shut_down();
        ended
    })
}

fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    loop {
        match input.fill_buf()?.first() {
            None => return Ok(None),
            Some(&PADDING_BYTE) => input.consume(1),
            Some(_) => break,
        }
    }
    let mut header = [0; 4];
    input.read_exact(&mut header).map_err(|_| cut_off())?;
    let length = protocol::body_length(header).map_err(io::Error::other)?;
    let mut body = vec![0; length];
    input.read_exact(&mut body).map_err(|_| cut_off())?;
    Ok(Some(body))
}

fn cut_off() -> io::Error {
    io::Error::other("the input ended in the middle of a message")
}
