//! Builds the static agent, which `src/transport/agent_binary.rs` embeds.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What cargo tells this script about this package. Some dependencies watch these variables, and
/// would be rebuilt whenever `check`, `clippy` and `build` take turns.
const OUTER_PREFIXES: [&str; 5] = ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_MANIFEST_", "CARGO_PKG_", "DEP_"];
const OUTER_NAMES: [&str; 9] = [
    "CLIPPY_ARGS",
    "DEBUG",
    "HOST",
    "NUM_JOBS",
    "OPT_LEVEL",
    "OUT_DIR",
    "PROFILE",
    "RUSTC_WORKSPACE_WRAPPER",
    "TARGET",
];

fn main() -> ExitCode {
    match embed_agent() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            println!("cargo::error={error}");
            ExitCode::FAILURE
        }
    }
}

fn embed_agent() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target = env::var("TARGET")?;
    // A packaged crate has no src/agent. In a checkout that was moved, the variable is out of date.
    let agent = match root.join("src/agent") {
        beside if beside.join("Cargo.toml").exists() => beside,
        _ => env::var("DEP_ROLLPLAY_AGENT_DIR")?.into(),
    };

    // `include_dir!` embeds the last two, and cannot ask for a rebuild itself.
    let watched = ["Cargo.lock", "Cargo.toml", "stdlib", "playbooks"].map(|name| root.join(name));
    let sources = ["src", "Cargo.toml", "build.rs", "profiles.toml"].map(|name| agent.join(name));
    for path in sources.iter().chain(&watched) {
        // Cargo takes a missing path as changed on every build.
        if path.exists() {
            println!("cargo::rerun-if-changed={}", path.strip_prefix(&root).unwrap_or(path).display());
        }
    }

    require_protoc()?;
    let (profile, level) = match &*env::var("PROFILE")? {
        "release" => ("agent", Compression::default()),
        _ => ("agent-dev", Compression::fast()),
    };
    let binary = fs::read(build(&agent, profile, &target, &nested_target_directory(&out))?)?;
    let mut compressed = GzEncoder::new(Vec::new(), level);
    compressed.write_all(&binary)?;
    fs::write(out.join("agent.gz"), compressed.finish()?)?;
    println!("cargo::rustc-env=ROLLPLAY_AGENT_SIZE={}", binary.len());
    println!("cargo::rustc-env=ROLLPLAY_AGENT_SHA256={:x}", Sha256::digest(&binary));
    Ok(())
}

fn require_protoc() -> Result<()> {
    let protoc = env::var_os("PROTOC").unwrap_or_else(|| "protoc".into());
    match Command::new(&protoc).arg("--version").output() {
        Ok(_) => Ok(()),
        Err(error) => Err(format!(
            "building rollplay needs protoc, but `{}` does not run: {error}. Install it \
             (apt install protobuf-compiler, dnf install protobuf-compiler or brew install protobuf), \
             or set PROTOC to its path",
            protoc.display()
        )
        .into()),
    }
}

/// `OUT_DIR` is `<target>/<profile>/build/<package>/out`, and differs between cargo's commands. A
/// directory beside the profile's is shared by them all, and is not covered by the outer build's lock.
fn nested_target_directory(out: &Path) -> PathBuf {
    let build = out.ancestors().take(4).find(|directory| directory.ends_with("build"));
    build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out).join("embedded-agent")
}

/// Gives the program's path.
fn build(agent: &Path, profile: &str, target: &str, directory: &Path) -> Result<PathBuf> {
    let flags = if target.contains("-linux-") { "-Ctarget-feature=+crt-static" } else { "" };
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--locked", "--bins", "--features", "host"]);
    // An explicit target keeps the flag away from build scripts and macros, which cannot be static.
    cargo.args(["--profile", profile, "--target", target]);
    cargo.arg("--config").arg(agent.join("profiles.toml"));
    cargo.arg("--manifest-path").arg(agent.join("Cargo.toml")).arg("--target-dir").arg(directory);
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if OUTER_NAMES.contains(&&*name) || OUTER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    // The user's flags are for this machine (`target-cpu=native`); the agent runs on others.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("CARGO_BUILD_BUILD_DIR", directory);
    if !cargo.status()?.success() {
        return Err("the agent did not build; the compiler's messages follow".into());
    }
    Ok(directory.join(target).join(profile).join("rollplay-agent"))
}
