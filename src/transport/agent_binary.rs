//! The agent's executable: the embedded one, or one that the user built for another platform.

use std::borrow::Cow;
use std::env;
use std::io::Read;
use std::path::PathBuf;
use std::sync::LazyLock;

use flate2::bufread::GzDecoder;

use super::digest::file_sha256;

static COMPRESSED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rollplay-agent.gz"));

/// For hosts that lack gzip.
static PLAIN: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
    let mut plain = Vec::new();
    GzDecoder::new(COMPRESSED).read_to_end(&mut plain).ok().and(Some(plain))
});

#[derive(Clone, Copy)]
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
    /// `None` for the embedded one.
    file: Option<PathBuf>,
}

impl AgentBinary {
    pub fn embedded() -> Self {
        let size = env!("ROLLPLAY_AGENT_SIZE").parse().unwrap_or_default();
        Self { sha256: env!("ROLLPLAY_AGENT_SHA256").into(), size, file: None }
    }

    /// What `uname -sm` prints where the embedded agent runs.
    pub fn embedded_platform() -> String {
        let system = rustix::system::uname();
        format!("{} {}", system.sysname().to_string_lossy(), system.machine().to_string_lossy())
    }

    /// The agent for a host on which `uname -sm` prints `platform`.
    pub async fn for_platform(platform: &str) -> Result<Self, String> {
        let chosen = env::var_os("ROLLPLAY_AGENT_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let beside = env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
        Self::in_folders(platform, &chosen.into_iter().chain(beside).collect::<Vec<_>>()).await
    }

    pub async fn in_folders(platform: &str, folders: &[PathBuf]) -> Result<Self, String> {
        let targets = targets(platform);
        for folder in folders {
            for file in targets.iter().map(|target| folder.join(format!("rollplay-agent-{target}"))) {
                let Ok(metadata) = file.metadata() else { continue };
                let sha256 = file_sha256(&file).await.ok_or(format!("cannot read {}", file.display()))?;
                return Ok(Self { sha256, size: metadata.len(), file: Some(file) });
            }
        }
        let Some(target) = targets.first() else {
            return Err(format!("the host is `{platform}`, for which rollplay has no agent"));
        };
        Err(format!(
            "the host is {platform}, and the built-in agent is for {}\n\
             Build one in rollplay's source folder:\n  \
             RUSTFLAGS=-Ctarget-feature=+crt-static cargo build -p rollplay-agent --features host \
             --profile agent --target {target}\n\
             Then copy target/{target}/agent/rollplay-agent to rollplay-agent-{target}, \
             beside rollplay or in the folder that ROLLPLAY_AGENT_DIR names.",
            Self::embedded_platform()
        ))
    }

    /// Its file name in a host's cache.
    pub fn name(&self) -> String {
        format!("agent-{:.32}", self.sha256)
    }

    /// What to send to a host that can unpack `best`.
    pub async fn packed(&self, best: Packing) -> Result<(Packing, Cow<'static, [u8]>), String> {
        let Some(file) = &self.file else {
            let bytes = match best {
                Packing::Gzip => COMPRESSED,
                Packing::Plain => PLAIN.as_deref().ok_or("the built-in agent is damaged")?,
            };
            return Ok((best, bytes.into()));
        };
        match tokio::fs::read(file).await {
            Ok(bytes) if bytes.len() as u64 == self.size => Ok((Packing::Plain, bytes.into())),
            Ok(_) => Err(format!("{} changed during the run", file.display())),
            Err(error) => Err(format!("cannot read {}: {error}", file.display())),
        }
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
