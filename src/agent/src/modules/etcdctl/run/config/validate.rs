//! Has an etcd binary check the member's settings, without starting a server.
//!
//! etcd has no flag for this. But every release checks all of its settings first, then lists its data
//! directory, and only then opens a port. Given /dev/null for that, it stops at the second step.

use std::fs;
use std::time::Duration;

use super::changes::Changes;
use super::service::Service;
use super::settings::{Launch, Settings};
use crate::host::{Context, OrFail, Process, Result};
use crate::modules::etcdctl::{Answer, Args};

/// What etcd says at that point, before and after it changed its logger.
const REACHED_DATA: [&str; 2] = ["error listing data dir", "failed to list data directory"];
const TIMEOUT: Duration = Duration::from_mins(2);

pub fn validate(context: &Context, args: &Args) -> Result<Answer> {
    let service = Service::find(context, args);
    let mut launch = service.next_start()?;
    let settings = Settings::merge(&launch)?;
    let (changes, harmless) = (Changes::of(args)?, harmless(&settings));
    let mut input = String::new();
    if let Some(path) = &settings.config_file {
        input = harmless.edit_yaml(changes.edit_yaml(fs::read_to_string(path).or_cannot("read", path)?)?)?;
        let set = [("config-file".into(), "/dev/stdin".into())].into();
        Changes { set, ..Changes::default() }.apply_to_launch(&mut launch);
    } else {
        changes.apply_to_launch(&mut launch);
        harmless.apply_to_launch(&mut launch);
    }

    let said = start(context, args, &service, &launch)?.arg("--version").succeed()?.stdout.text();
    let version = said.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let version = version.ok_or("the binary does not tell a version, as etcd does")?;
    // As in `go1.21.4` and `go1.22rc1`.
    let go = said
        .split("Go Version: go")
        .nth(1)
        .and_then(|rest| rest.split(|c: char| c != '.' && !c.is_ascii_digit()).next());
    let go_version = Some(go.unwrap_or("0").to_owned());
    let flags = launch.flags.iter().map(|(name, value)| format!("--{name}={value}"));
    let output = start(context, args, &service, &launch)?.args(flags).stdin(input).run()?;
    let said = output.stderr.text() + &output.stdout.text();
    let accepted = REACHED_DATA.iter().any(|words| said.contains(words));
    let reason = if accepted {
        String::new()
    } else {
        error_line(&said).unwrap_or_else(|| format!("it {}", output.status()))
    };
    Ok(Answer {
        accepted: Some(accepted),
        reason: Some(reason),
        version: Some(version.into()),
        go_version,
        ..Answer::default()
    })
}

/// Keeps the test start away from the member's data and its log files.
fn harmless(settings: &Settings) -> Changes {
    let mut changes = Changes { set: [("data-dir".into(), "/dev/null".into())].into(), ..Changes::default() };
    for name in ["log-output", "log-outputs"] {
        if settings.get(name).is_some_and(|outputs| outputs.contains(['/', '.'])) {
            changes.unset.extend(["log-output", "log-outputs", "enable-log-rotation"].map(String::from));
        }
    }
    changes
}

fn start<'a>(context: &'a Context, args: &Args, service: &Service, launch: &Launch) -> Result<Process<'a>> {
    let variables = || launch.variables.iter().filter(|(name, _)| name.starts_with("ETCD_"));
    let process = match (&args.binary, service.container()) {
        (Some(binary), _) => context.process(binary),
        (None, None) => context.process(service.binary()),
        (None, Some((runtime, _))) if runtime == "containerd" => {
            return Err("under containerd, give `binary`: a copy of the one in the image".into());
        }
        (None, Some((runtime, image))) => context
            .process(runtime)
            .args(["run", "--rm", "--interactive", "--network=host"])
            .args(variables().map(|(name, _)| format!("--env={name}")))
            .arg(format!("--entrypoint={}", service.binary().display()))
            .arg(args.image.as_ref().unwrap_or(&image)),
    };
    Ok(variables().fold(process, |process, (name, value)| process.env(name, value)).timeout(TIMEOUT))
}

/// The line that says why etcd stopped, without the usage text or the stack that follows it.
fn error_line(said: &str) -> Option<String> {
    let plain = |line: &str| match serde_json::from_str::<serde_json::Value>(line) {
        Ok(entry) if entry["level"] == "info" => None,
        Ok(entry) => Some(
            ["msg", "error", "environment-variable"]
                .iter()
                .filter_map(|key| entry[key].as_str())
                .collect::<Vec<_>>()
                .join(": "),
        ),
        Err(_) => Some(line.trim().to_owned()).filter(|line| !line.contains(" I | ")),
    };
    let end = |line: &&str| line.to_lowercase().starts_with("usage") || line.starts_with("goroutine ");
    let lines: Vec<_> = said
        .lines()
        .take_while(|line| !end(line))
        .filter_map(plain)
        .filter(|line| !line.is_empty())
        .collect();
    let telling = lines.iter().find(|line| line.starts_with("panic:"));
    telling.or(lines.last()).cloned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reason_is_etcds_own_line() {
        for (said, expected) in [
            (
                "flag provided but not defined: -proxy\nUsage:\n\n  etcd [flags]",
                "flag provided but not defined: -proxy",
            ),
            (
                "{\"level\":\"warn\",\"msg\":\"failed to verify flags\",\"error\":\"bad\"}\n{\"level\":\"info\"}",
                "failed to verify flags: bad",
            ),
            (
                "12:00 I | etcdmain: hello\npanic: level\n\t[signal]\n\ngoroutine 1 [running]:\nmain",
                "panic: level",
            ),
        ] {
            assert_eq!(super::error_line(said).unwrap(), expected);
        }
    }
}
