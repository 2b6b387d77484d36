//! The agent's executable: the embedded one, or one for another platform.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::{env, fs, io};

use flate2::Compression;
use flate2::bufread::{GzDecoder, GzEncoder};

use super::attach::unreadable;
use super::digest::{off_thread, sha256};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Plain,
    Gzip,
}

impl Packing {
    pub fn word(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Gzip => "gzip",
        }
    }
}

pub struct AgentBinary {
    sha256: String,
    pub size: u64,
    /// It starts with one of the two forms. The other is made when a host needs it.
    original: (Packing, Cow<'static, [u8]>),
    other: OnceLock<Option<Vec<u8>>>,
}

static EMBEDDED: LazyLock<Arc<AgentBinary>> = LazyLock::new(|| {
    Arc::new(AgentBinary {
        sha256: env!("ROLLPLAY_AGENT_SHA256").into(),
        size: env!("ROLLPLAY_AGENT_SIZE").parse().unwrap_or_default(),
        original: (Packing::Gzip, Cow::Borrowed(include_bytes!(concat!(env!("OUT_DIR"), "/agent.gz")))),
        other: OnceLock::new(),
    })
});

/// Each file is read once, however many hosts get it.
static FOREIGN: Mutex<BTreeMap<PathBuf, Arc<AgentBinary>>> = Mutex::new(BTreeMap::new());

impl AgentBinary {
    pub fn embedded() -> Arc<Self> {
        Arc::clone(&EMBEDDED)
    }

    /// What `uname -sm` prints where the embedded agent runs.
    pub fn embedded_platform() -> String {
        let system = rustix::system::uname();
        format!("{} {}", system.sysname().to_string_lossy(), system.machine().to_string_lossy())
    }

    /// The agent for a host on which `uname -sm` prints `platform`.
    pub async fn for_platform(platform: &str) -> Result<Arc<Self>, String> {
        let chosen =
            env::var_os("ROLLPLAY_AGENT_DIR").filter(|directory| !directory.is_empty()).map(PathBuf::from);
        // A package puts a link on the path, which only Linux resolves by itself.
        let program = env::current_exe().and_then(fs::canonicalize).ok();
        let beside = program.and_then(|program| Some(program.parent()?.to_owned()));
        Self::in_directories(platform, &chosen.into_iter().chain(beside).collect::<Vec<_>>()).await
    }

    pub async fn in_directories(platform: &str, directories: &[PathBuf]) -> Result<Arc<Self>, String> {
        let targets = targets(platform);
        let names: Vec<_> = targets.iter().map(|target| format!("rollplay-agent-{target}")).collect();
        let mut files =
            directories.iter().flat_map(|directory| names.iter().map(|name| directory.join(name)));
        if let Some(file) = files.find(|file| file.is_file()) {
            let path = file.clone();
            return off_thread(move || Self::load(&path)).await.flatten().map_err(unreadable(&file));
        }
        let Some(target) = targets.first() else {
            return Err(format!("the host is `{platform}`, for which rollplay has no agent"));
        };
        Err(format!(
            "the host is {platform}, and the built-in agent is for {}\n\
             Build one in rollplay's source directory:\n  \
             RUSTFLAGS=-Ctarget-feature=+crt-static cargo build -p rollplay-agent --features host \
             --config src/agent/profiles.toml --profile agent --target {target}\n\
             Then copy target/{target}/agent/rollplay-agent to rollplay-agent-{target}, \
             beside rollplay or in the directory that ROLLPLAY_AGENT_DIR names.",
            Self::embedded_platform()
        ))
    }

    fn load(file: &Path) -> io::Result<Arc<Self>> {
        let mut loaded = FOREIGN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(agent) = loaded.get(file) {
            return Ok(Arc::clone(agent));
        }
        let bytes = fs::read(file)?;
        let (sha256, size) = (sha256(&bytes), bytes.len() as u64);
        let agent = Self { sha256, size, original: (Packing::Plain, bytes.into()), other: OnceLock::new() };
        Ok(Arc::clone(loaded.entry(file.into()).or_insert(agent.into())))
    }

    /// Its file name in a host's cache.
    pub fn name(&self) -> String {
        format!("agent-{:.32}", self.sha256)
    }

    pub async fn packed(self: &Arc<Self>, packing: Packing) -> Result<&[u8], String> {
        if packing == self.original.0 {
            return Ok(&self.original.1);
        }
        let agent = Arc::clone(self);
        let _ = off_thread(move || agent.other.get_or_init(|| agent.repack().ok()).is_some()).await;
        self.other.get().and_then(Option::as_deref).ok_or_else(|| "the agent is damaged".into())
    }

    fn repack(&self) -> io::Result<Vec<u8>> {
        let (original, mut other) = (&self.original.1[..], Vec::new());
        match self.original.0 {
            Packing::Gzip => GzDecoder::new(original).read_to_end(&mut other)?,
            Packing::Plain => GzEncoder::new(original, Compression::default()).read_to_end(&mut other)?,
        };
        Ok(other)
    }
}

/// Rust's names for a platform. The host's words become part of a path, so only known ones count.
fn targets(platform: &str) -> Vec<String> {
    let Some((system, machine)) = platform.split_once(' ') else { return vec![] };
    let (cpu, abi) = match machine {
        "x86_64" | "amd64" => ("x86_64", ""),
        "aarch64" | "arm64" => ("aarch64", ""),
        "i386" | "i686" => ("i686", ""),
        "armv7l" | "armv8l" => ("armv7", "eabihf"),
        "armv6l" => ("arm", "eabihf"),
        "ppc64le" => ("powerpc64le", ""),
        "riscv64" => ("riscv64gc", ""),
        "s390x" | "loongarch64" => (machine, ""),
        _ => return vec![],
    };
    match system {
        "Linux" => ["gnu", "musl"].map(|libc| format!("{cpu}-unknown-linux-{libc}{abi}")).into(),
        "Darwin" => vec![format!("{cpu}-apple-darwin")],
        "FreeBSD" => vec![format!("{cpu}-unknown-freebsd")],
        _ => vec![],
    }
}
