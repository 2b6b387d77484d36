//! The link against an agent that the test plays.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rollplay_agent::protocol::{
    self, CHUNK_BYTES, FromAgent, MAX_FRAME_BYTES, Outcome, PADDING_BYTE, Reply, RequestId, Stream, ToAgent,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, duplex};

use super::{locally, loss, mode, names_in, private_directory, reply};
use crate::transport::agent_link::AgentLink;
use crate::transport::channel::Channel;
use crate::transport::{Content, Link, Progress, Work};

struct Agent {
    input: DuplexStream,
    output: DuplexStream,
}

impl Agent {
    async fn receive(&mut self) -> Option<ToAgent> {
        let mut header = [PADDING_BYTE; 4];
        while header[0] == PADDING_BYTE {
            header[0] = self.input.read_u8().await.ok()?;
        }
        self.input.read_exact(&mut header[1..]).await.unwrap();
        let mut body = vec![0; protocol::body_length(header).unwrap()];
        self.input.read_exact(&mut body).await.unwrap();
        Some(protocol::decode(&body).unwrap())
    }

    async fn say(&mut self, messages: impl IntoIterator<Item = FromAgent>) {
        for message in messages {
            self.output.write_all(&protocol::encode(&message).unwrap()).await.unwrap();
        }
    }
}

fn pair() -> (AgentLink, Agent) {
    let mut channel = Channel::local(Channel::shell("echo out of memory >&2")).unwrap();
    let ((to_agent, input), (output, from_agent)) = (duplex(4096), duplex(4096));
    channel.input = Box::new(to_agent);
    channel.output = BufReader::new(Box::new(from_agent));
    (AgentLink::over(channel), Agent { input, output })
}

fn done(id: RequestId, failure: Option<&str>) -> FromAgent {
    let reply = Reply { changed: true, failure: failure.map(Into::into), ..Reply::default() };
    FromAgent::Done(id, Outcome::Finished(reply))
}

fn chunk(text: &str) -> FromAgent {
    FromAgent::Chunk(0, text.into())
}

fn fetch(path: &Path) -> Work {
    Work { download: Some(path.into()), ..Work::default() }
}

fn offer(content: Content) -> Work {
    Work { contents: vec![content], ..Work::default() }
}

#[test]
fn answers_find_their_tickets_in_any_order() {
    locally(async {
        let (link, mut agent) = pair();
        let mut streamed = Work::default();
        streamed.request.stream = true;
        let (mut first, second) = (link.send(streamed), link.send(Work::default()));
        agent
            .say([done(1, Some("no")), FromAgent::Output(0, Stream::Stderr, "hi".into()), done(0, None)])
            .await;
        assert!(matches!(first.recv().await, Some(Progress::Output(Stream::Stderr, text)) if text == b"hi"));
        assert_eq!(reply(first).await.failure, None);
        assert_eq!(reply(second).await.failure.unwrap(), "no");
    });
}

#[test]
fn when_the_agent_ends_open_and_later_tickets_are_lost() {
    locally(async {
        let (link, mut agent) = pair();
        let updates = link.send(Work::default());
        agent.output.write_all(&[0, 0, 0, 9, 1]).await.unwrap();
        drop(agent);
        let reason = loss(updates).await;
        assert!(reason.starts_with("the agent ended unexpectedly"), "{reason}");
        assert!(!link.is_alive());
        assert_eq!(loss(link.send(Work::default())).await, reason);
    });
}

#[test]
fn an_agent_that_breaks_the_protocol_is_dropped() {
    let frames =
        |messages: &[FromAgent]| messages.iter().flat_map(|it| protocol::encode(it).unwrap()).collect();
    let violations: [(Vec<u8>, &str); 9] = [
        (frames(&[done(7, None)]), "not open"),
        (frames(&[chunk("x")]), "not asked for"),
        (frames(&[FromAgent::Need(0, vec![1])]), "not offered"),
        (frames(&[FromAgent::Need(0, vec![usize::MAX])]), "not offered"),
        (frames(&[FromAgent::Need(0, vec![0]), FromAgent::Need(0, vec![0])]), "two files at once"),
        (frames(&[FromAgent::Need(0, vec![0, 0])]), "not offered"),
        (frames(&[FromAgent::Undecided(0)]), "a condition that is not open"),
        (vec![0xff; 4], "over the limit"),
        (vec![0, 0, 0, 1, 0xc1], "malformed"),
    ];
    for (bytes, expected) in violations {
        locally(async {
            let (link, mut agent) = pair();
            let updates = link.send(offer(Content::Bytes(vec![0; 9 * CHUNK_BYTES].into())));
            agent.output.write_all(&bytes).await.unwrap();
            let reason = loss(updates).await;
            assert!(
                reason.starts_with("the agent broke the protocol") && reason.contains(expected),
                "{reason}"
            );
        });
    }
}

#[test]
fn a_kill_overtakes_an_upload_and_the_upload_arrives_whole() {
    let directory = private_directory();
    let content: Vec<u8> = (0..=250).cycle().take(20 * CHUNK_BYTES + 3).collect();
    fs::write(directory.path().join("big"), &content).unwrap();
    locally(async {
        let (link, mut agent) = pair();
        let _updates = link.send(offer(Content::File(directory.path().join("big"))));
        agent.say([FromAgent::Need(0, vec![0])]).await;
        let (mut received, mut killed_at) = (vec![], None);
        loop {
            match agent.receive().await.unwrap() {
                ToAgent::Chunk(0, piece) if piece.is_empty() => break,
                ToAgent::Chunk(0, piece) if received.is_empty() => {
                    received = piece;
                    link.kill(5);
                }
                ToAgent::Chunk(0, piece) => received.extend(piece),
                ToAgent::Kill(5) => killed_at = Some(received.len()),
                other => assert!(matches!(other, ToAgent::Run(0, _))),
            }
        }
        assert!(killed_at.unwrap() <= 2 * CHUNK_BYTES);
        assert!(received == content);
    });
}

#[test]
fn a_source_that_vanished_is_the_reason_for_the_failure() {
    locally(async {
        let (link, mut agent) = pair();
        let updates = link.send(offer(Content::File("/nonexistent/source".into())));
        agent.say([FromAgent::Need(0, vec![0])]).await;
        agent.receive().await;
        assert!(matches!(agent.receive().await, Some(ToAgent::Chunk(0, piece)) if piece.is_empty()));
        agent.say([done(0, Some("the hash differs"))]).await;
        assert!(reply(updates).await.failure.unwrap().starts_with("cannot read /nonexistent/source on the"));
    });
}

#[test]
fn a_request_too_large_to_send_fails_in_its_turn() {
    locally(async {
        let (link, mut agent) = pair();
        let mut work = Work::default();
        (work.request.lane, work.request.module) = (3, "x".repeat(MAX_FRAME_BYTES));
        let updates = link.send(work);
        assert!(
            matches!(agent.receive().await, Some(ToAgent::Run(0, it)) if it.lane == 3 && it.module.is_empty())
        );
        agent.say([done(0, Some("no such module"))]).await;
        assert!(reply(updates).await.failure.unwrap().starts_with("the step is too large to send"));
    });
}

#[test]
fn a_download_appears_whole_and_private() {
    let directory = private_directory();
    for (name, pieces) in [("new/folder/file", &["ab", "c", ""][..]), ("empty", &[""])] {
        let path = directory.path().join(name);
        locally(async {
            let (link, mut agent) = pair();
            let updates = link.send(fetch(&path));
            agent.say(pieces.iter().copied().map(chunk).chain([done(0, None)])).await;
            assert_eq!(reply(updates).await.failure, None);
        });
        assert_eq!((fs::read_to_string(&path).unwrap(), mode(&path)), (pieces.concat(), 0o600));
    }
}

#[test]
fn a_download_that_does_not_succeed_leaves_the_old_file_alone() {
    let endings = [
        (vec![chunk(""), done(0, Some("read error"))], "read error"),
        (vec![done(0, None)], "did not send the whole file"),
        (vec![chunk(""), chunk("more")], "not asked for"),
        (vec![], "ended unexpectedly"),
    ];
    for (ending, expected) in endings {
        let directory = private_directory();
        let path = directory.path().join("file");
        fs::write(&path, "old").unwrap();
        locally(async {
            let (link, mut agent) = pair();
            let mut updates = link.send(fetch(&path));
            agent.say([chunk("new")].into_iter().chain(ending)).await;
            drop(agent);
            let outcome = format!("{:?}", updates.recv().await);
            assert!(outcome.contains(expected), "{outcome}");
            assert_eq!(names_in(directory.path()), ["file"]);
        });
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    }
}

#[test]
fn a_download_that_cannot_be_written_fails_and_halts_its_lane() {
    locally(async {
        let (link, mut agent) = pair();
        let updates = link.send(fetch(Path::new("/dev/null/file")));
        agent.say([chunk("a"), chunk(""), done(0, None)]).await;
        let reply = reply(updates).await;
        assert!(!reply.changed && reply.failure.unwrap().starts_with("cannot write /dev/null/file on the"));
        agent.receive().await;
        assert!(matches!(agent.receive().await, Some(ToAgent::Kill(0))));
        assert!(matches!(agent.receive().await, Some(ToAgent::Halt(0))));
    });
}

#[test]
fn closing_kills_what_runs_and_does_not_wait_for_ever() {
    locally(async {
        let (link, mut agent) = pair();
        let updates = link.send(Work::default());
        agent.receive().await;
        tokio::time::pause();
        link.close(Duration::from_secs(3)).await;
        assert!(matches!(agent.receive().await, Some(ToAgent::Kill(0))));
        assert!(agent.receive().await.is_none());
        assert_eq!(loss(updates).await, "the connection was closed");
    });
}
