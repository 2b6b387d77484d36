//! A client that writes to the lab's etcd without pause, and then checks what became of its writes.

use std::collections::HashSet;
use std::fs::File;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use etcd_client::{Certificate, Client, ConnectOptions, GetOptions, Identity, TlsOptions};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use tokio::time::{sleep, timeout};

use super::{Lab, wait_until};

const PREFIX: &str = "/lab/load/";
/// A write that takes longer is given up, and the next goes to another member.
const DEADLINE: Duration = Duration::from_millis(100);
/// No gap can be measured as shorter than this. Tests measure none, and share their cores with other labs.
const PAUSE: Duration = Duration::from_millis(if cfg!(test) { 100 } else { 5 });
/// Keeps each answer far below gRPC's limit on a message.
const PAGE: i64 = 10_000;

#[derive(Debug)]
pub struct LoadReport {
    pub acknowledged: usize,
    /// Writes that failed or timed out. These may or may not have happened.
    pub unacknowledged: usize,
    /// Acknowledged writes that the cluster no longer has.
    pub lost: usize,
    /// The longest time in which no write succeeded.
    pub longest_gap: Duration,
}

pub struct Load {
    shared: Arc<Shared>,
    writer: Option<JoinHandle<LoadReport>>,
}

#[derive(Default)]
struct Shared {
    stop: AtomicBool,
    acknowledged: AtomicU64,
}

impl Lab {
    /// Starts writing, and returns once a write has succeeded.
    #[track_caller]
    pub fn load(&self) -> Load {
        let endpoints = self.read("endpoints");
        let mut options = ConnectOptions::new();
        if endpoints.starts_with("https") {
            options = options.with_tls(
                TlsOptions::new()
                    .ca_certificate(Certificate::from_pem(self.read("pki/ca.crt")))
                    .identity(Identity::from_pem(self.read("pki/client.crt"), self.read("pki/client.key"))),
            );
        }
        let network = File::open(format!("/proc/{}/ns/net", self.read("pid").trim())).unwrap();
        let shared = Arc::new(Shared::default());
        let writer = std::thread::spawn({
            let shared = Arc::clone(&shared);
            move || {
                // Only this thread joins the lab's network, so all of the client runs on it.
                move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network)).unwrap();
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
                runtime.block_on(async {
                    let mut members = Vec::new();
                    for endpoint in endpoints.lines() {
                        members.push(Client::connect([endpoint], Some(options.clone())).await.unwrap());
                    }
                    write_and_check(&mut members, &shared).await
                })
            }
        });
        let load = Load { shared, writer: Some(writer) };
        load.wait_for_writes(1);
        load
    }
}

impl Load {
    /// Returns once `count` more writes have succeeded.
    #[track_caller]
    pub fn wait_for_writes(&self, count: u64) {
        let target = self.shared.acknowledged.load(Relaxed) + count;
        wait_until("etcd accepts writes", || self.shared.acknowledged.load(Relaxed) >= target);
    }

    /// Stops writing and reads everything back, which takes a quorum.
    pub fn finish(mut self) -> LoadReport {
        self.shared.stop.store(true, Relaxed);
        self.writer.take().unwrap().join().expect("the load ends with a report")
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.shared.stop.store(true, Relaxed);
    }
}

async fn write_and_check(members: &mut [Client], shared: &Shared) -> LoadReport {
    let mut acknowledged = Vec::new();
    let mut unacknowledged = 0;
    let mut last_success = None::<Instant>;
    let mut longest_gap = Duration::ZERO;
    while !shared.stop.load(Relaxed) {
        let key = format!("{PREFIX}{:010}", acknowledged.len() + unacknowledged);
        // Like a real client, it stays with a member until that fails it.
        let member = &mut members[unacknowledged % members.len()];
        let answer = timeout(DEADLINE, member.put(key.as_str(), key.as_str(), None)).await;
        longest_gap = longest_gap.max(last_success.map_or(Duration::ZERO, |at| at.elapsed()));
        if let Ok(Ok(_)) = answer {
            last_success = Some(Instant::now());
            acknowledged.push(key);
            shared.acknowledged.fetch_add(1, Relaxed);
        } else {
            unacknowledged += 1;
        }
        sleep(PAUSE).await;
    }
    let stored = read_back(members).await;
    let lost = acknowledged.iter().filter(|key| !stored.contains(key.as_bytes())).count();
    LoadReport { acknowledged: acknowledged.len(), unacknowledged, lost, longest_gap }
}

async fn read_back(members: &mut [Client]) -> HashSet<Vec<u8>> {
    let deadline = Instant::now() + Duration::from_mins(1);
    loop {
        for member in &mut *members {
            if let Ok(Ok(keys)) = timeout(Duration::from_secs(10), intact_keys(member)).await {
                return keys;
            }
        }
        assert!(Instant::now() < deadline, "no member answers, so the writes cannot be checked");
        sleep(DEADLINE).await;
    }
}

/// The load's keys that hold what was written to them, by linearizable reads.
async fn intact_keys(member: &mut Client) -> Result<HashSet<Vec<u8>>, etcd_client::Error> {
    let mut keys = HashSet::new();
    let mut from = Vec::from(PREFIX);
    loop {
        let page = member
            .get(from, Some(GetOptions::new().with_range(format!("{PREFIX}~")).with_limit(PAGE)))
            .await?;
        keys.extend(
            page.kvs().iter().filter(|pair| pair.key() == pair.value()).map(|pair| pair.key().to_vec()),
        );
        match page.kvs().last() {
            Some(last) if page.more() => from = [last.key(), b"\0"].concat(),
            _ => return Ok(keys),
        }
    }
}
