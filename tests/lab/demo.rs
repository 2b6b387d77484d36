//! The part of `scripts/demo` that needs root: an upgrade of etcd under write load.
//!
//! Usage: `demo [VERSION [COMMAND]...]`. `scripts/bench.d/upgrade` gives a command to run in rollplay's place.

pub mod harness;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use harness::Lab;
use tokio::signal::unix::{SignalKind, signal};

const INTERRUPTED: u8 = 130;

fn main() -> std::io::Result<ExitCode> {
    // Surviving Ctrl-C lets rollplay stop in its own way before the hosts are removed.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _context = runtime.enter();
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut interrupted =
        || runtime.block_on(tokio::time::timeout(Duration::from_millis(10), interrupts.recv())).is_ok();

    let mut arguments = std::env::args().skip(1);
    let from = arguments.next().unwrap_or_else(|| "3.1".into());
    println!("Booting three hosts that run etcd {from} with mutual TLS.");
    let booting = std::thread::spawn(move || Lab::of(3).etcd(&from).boot());
    while !booting.is_finished() {
        if interrupted() {
            return Ok(INTERRUPTED.into());
        }
    }
    let Ok(lab) = booting.join() else { return Ok(ExitCode::FAILURE) };
    let before: Vec<_> = lab.hosts().map(|host| host.etcd_version()).collect();
    let load = lab.load();
    if interrupted() {
        return Ok(INTERRUPTED.into());
    }

    println!("A client is writing to the cluster.\n");
    let mut upgrade = if let Some(program) = arguments.next() {
        lab.command(program)
    } else {
        println!("$ rollplay run playbooks/upgrade_etcd.play -e etcd_version=3.5");
        lab.playbook("playbooks/upgrade_etcd.play").var("etcd_version", "3.5").into_command()
    };
    let started = Instant::now();
    let status = upgrade.args(arguments).status()?;
    let took = started.elapsed();
    let report = load.finish();

    println!("\nThe upgrade ended after {:.1} s with {status}.", took.as_secs_f64());
    let mut upgraded = true;
    for (host, before) in lab.hosts().zip(before) {
        let after =
            if host.succeeds("systemctl is-active etcd") { host.etcd_version() } else { "down".into() };
        println!("  {:<22}etcd {before} -> {after}", host.name);
        upgraded &= after.starts_with("3.5.");
    }
    println!("  writes acknowledged   {}", report.acknowledged);
    println!("  of those, lost        {}", report.lost);
    println!("  failed or timed out   {}", report.unacknowledged);
    println!("  longest gap in writes {:.2} s", report.longest_gap.as_secs_f64());

    if interrupted() {
        return Ok(INTERRUPTED.into());
    }
    Ok(if status.success() && upgraded && report.lost == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
