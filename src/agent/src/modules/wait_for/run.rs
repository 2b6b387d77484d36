use std::io::{ErrorKind, Read};
use std::net::TcpStream;
use std::path::Path;
use std::time::{Duration, Instant};

use fancy_regex::Regex;
use serde_json::json;

use super::{Args, State, Waited, connections};
use crate::host::files::paths;
use crate::host::net::names;
use crate::host::{Context, Done, Failure, OrFail, Result, Run};
use crate::regex;
use crate::shared::tcp;

/// Of a file, and of what a port sends.
const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_RECEIVED_BYTES: usize = 1 << 20;

/// The least time that a look gets, and that passes between two. So the last look is a real one.
const MOMENT: Duration = Duration::from_millis(100);

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Waited>> {
        let pattern = self.search_regex.as_ref().map(|pattern| regex::compile(&format!("(?m){}", **pattern)));
        let regex = pattern.transpose().or_fail("bad `search_regex`")?;
        let wait = Wait { context, args: &self, regex, started: Instant::now() };
        let goal = match (self.port, &self.path, self.state) {
            (Some(_), Some(_), _) => return Err("give either `port` or `path`".into()),
            (None, _, State::Drained) => return Err("state=\"drained\" needs `port`".into()),
            (Some(port), _, State::Started) => format!("port {port} of {}", self.host),
            (Some(port), _, State::Stopped) => format!("port {port} of {} to close", self.host),
            (Some(port), _, State::Drained) => format!("port {port} of {} to drain", self.host),
            (_, Some(path), State::Started) => paths::require("path", path)?.display().to_string(),
            (_, Some(path), State::Stopped) => format!("{} to go", paths::require("path", path)?.display()),
            (None, None, _) => {
                context.sleep(if context.dry { Duration::ZERO } else { self.delay.0 + self.timeout.0 })?;
                return Ok(wait.over(Waited::default()));
            }
        };
        if context.dry {
            return Ok(wait.look().map_or_else(|_| Done::unknown(false), |waited| wait.over(waited)));
        }
        context.sleep(self.delay.0)?;
        loop {
            let looked = wait.look();
            context.check()?;
            match looked {
                Ok(waited) => return Ok(wait.over(waited)),
                Err(why) if wait.left().is_zero() => {
                    let usual = format!("timed out after {:?} waiting for {goal}: {why}", self.timeout.0);
                    let elapsed = json!({"elapsed": wait.started.elapsed().as_secs()});
                    return Err(Failure::new(self.msg.clone().unwrap_or(usual)).with_result(&elapsed));
                }
                Err(_) => context.sleep(self.sleep.0.max(MOMENT / 10).min(wait.left()))?,
            }
        }
    }
}

struct Wait<'a> {
    context: &'a Context<'a>,
    args: &'a Args,
    regex: Option<Regex>,
    started: Instant,
}

impl Wait<'_> {
    fn left(&self) -> Duration {
        self.args.timeout.0.saturating_sub(self.started.elapsed())
    }

    fn over(&self, waited: Waited) -> Done<Waited> {
        let (state, port, path) = (self.args.state.to_string(), self.args.port, self.args.path.clone());
        Done::unchanged(Waited { elapsed: self.started.elapsed().as_secs(), state, port, path, ..waited })
    }

    /// Fails with the reason why the wait is not over.
    fn look(&self) -> Result<Waited> {
        match (self.args.port, &self.args.path) {
            (Some(port), _) => self.look_at_port(port),
            (_, path) => self.look_at_path(path.as_deref().unwrap_or(Path::new(""))),
        }
    }

    fn look_at_path(&self, path: &Path) -> Result<Waited> {
        let found = match (paths::inspect(path, true)?, &self.regex) {
            (None, _) => Err("it does not exist"),
            (Some(_), None) => Ok(Waited::default()),
            (Some(_), Some(regex)) => {
                paths::inspect_file(path)?;
                search(regex, &paths::read(path, MAX_FILE_BYTES, "search")?)?
                    .ok_or("`search_regex` does not match")
            }
        };
        match (self.args.state, found) {
            (State::Started, found) => Ok(found?),
            (_, Ok(_)) if self.regex.is_some() => Err("`search_regex` still matches".into()),
            (_, Ok(_)) => Err("it is still there".into()),
            (_, Err(_)) => Ok(Waited::default()),
        }
    }

    fn look_at_port(&self, port: u16) -> Result<Waited> {
        let left = self.left().min(self.context.remaining().unwrap_or(Duration::MAX));
        let limit = self.args.connect_timeout.0.min(left).max(MOMENT);
        // A name that does not resolve proves nothing about its port, not even that it is closed.
        let addresses = names::resolve_within(self.context, &self.args.host, limit)?;
        let connect = || tcp::connect(self.context, &addresses, port, limit);
        match (self.args.state, &self.regex) {
            (State::Started, Some(regex)) => self.listen(connect()?, regex),
            (State::Started, None) => connect().map(|_| Waited::default()),
            (State::Stopped, _) => {
                connect().map_or(Ok(Waited::default()), |_| Err("it is still open".into()))
            }
            (State::Drained, _) => {
                let ignored = self
                    .args
                    .exclude_hosts
                    .iter()
                    .map(|host| names::resolve_within(self.context, host, limit));
                let ignored = ignored.collect::<Result<Vec<_>>>()?.concat();
                match connections::count(&addresses, port, &self.args.active_connection_states, &ignored)? {
                    0 => Ok(Waited::default()),
                    count => Err(format!("it still has {count} connection(s)").into()),
                }
            }
        }
    }

    /// Reads until the pattern matches, the other side stops, or the time is up.
    fn listen(&self, mut stream: TcpStream, regex: &Regex) -> Result<Waited> {
        let limit = if self.context.dry { self.left().min(self.args.connect_timeout.0) } else { self.left() };
        let (connected, mut received, mut buffer) = (Instant::now(), Vec::new(), vec![0; 64 << 10]);
        // Short reads, so that a kill is noticed.
        stream.set_read_timeout(Some(MOMENT)).or_fail("cannot read")?;
        loop {
            self.context.check()?;
            let length = match stream.read(&mut buffer) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => None,
                read => Some(read.or_fail("cannot read")?),
            };
            received.extend(&buffer[..length.unwrap_or(0)]);
            if let Some(waited) = search(regex, &received)? {
                return Ok(waited);
            }
            if length == Some(0) || received.len() >= MAX_RECEIVED_BYTES || connected.elapsed() >= limit {
                return Err("`search_regex` does not match what it sends".into());
            }
        }
    }
}

fn search(regex: &Regex, bytes: &[u8]) -> Result<Option<Waited>> {
    let text = String::from_utf8_lossy(bytes);
    let Some(captures) = regex.captures(&*text).or_fail("cannot search")? else { return Ok(None) };
    let groups = captures.iter().skip(1).map(|group| group.map_or("", |group| group.as_str()).to_owned());
    let match_groups: Vec<_> = groups.collect();
    let named = regex.capture_names().skip(1).zip(&match_groups);
    let match_groupdict = named.filter_map(|(name, text)| Some((name?.to_owned(), text.clone()))).collect();
    Ok(Some(Waited { match_groups, match_groupdict, ..Waited::default() }))
}
