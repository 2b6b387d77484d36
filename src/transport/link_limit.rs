//! How many links fit in the limit on open files, and which of them give way when there are more.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::time::Instant;

use super::agent_link::AgentLink;
use super::attempts::Attempts;
use super::{ConnectError, Route};

/// Two for the master, four for the session, and two for files in transfer.
const FILES_PER_LINK: u64 = 8;
const FILES_FOR_THE_REST: u64 = 48;

/// A link that has been idle for less is most likely between two steps.
const SHORTEST_IDLE_TIME: Duration = Duration::from_millis(100);

/// Raises the limit as far as is useful and allowed. macOS refuses more than 10,240.
pub fn most_links() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(u32::MAX.into());
    let raised =
        [65_536, 10_240].map(|wanted| maximum.unwrap_or(wanted).min(wanted)).into_iter().find(|wanted| {
            *wanted > current
                && setrlimit(Resource::Nofile, Rlimit { current: Some(*wanted), maximum }).is_ok()
        });
    let links = raised.unwrap_or(current).saturating_sub(FILES_FOR_THE_REST) / FILES_PER_LINK;
    usize::try_from(links).unwrap_or(usize::MAX).clamp(2, 1 << 20)
}

/// Its links go together, as they share a master.
pub struct IdleHost {
    pub host: String,
    pub links: Vec<Rc<AgentLink>>,
}

/// Fails if no wait would bring one.
pub fn longest_idle(
    links: &Attempts<Route, AgentLink>,
    most_links: usize,
) -> Result<Option<IdleHost>, ConnectError> {
    let mut hosts = HashMap::<String, Vec<Option<Rc<AgentLink>>>>::new();
    links.for_each(|route, link| hosts.entry(route.host.clone()).or_default().push(link));
    let locked = hosts.values().filter(|links| links.iter().flatten().any(|link| link.holds_a_lock()));
    if locked.map(Vec::len).sum::<usize>() >= most_links {
        return Err(ConnectError::Unreachable(format!(
            "the limit on open files allows {most_links} connections, and locks keep them all open; \
             raise it with `ulimit -n`"
        )));
    }
    let idle = hosts.into_iter().filter_map(|(host, links)| {
        let links: Vec<_> = links.into_iter().collect::<Option<_>>()?;
        let since: Vec<Instant> = links.iter().map(|link| link.idle_since()).collect::<Option<_>>()?;
        Some((
            since.into_iter().max().filter(|since| since.elapsed() >= SHORTEST_IDLE_TIME)?,
            IdleHost { host, links },
        ))
    });
    Ok(idle.min_by_key(|(since, _)| *since).map(|(_, host)| host))
}
