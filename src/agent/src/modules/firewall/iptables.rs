//! Adds and removes marked rules in the chain INPUT, for IPv4 and IPv6.
//!
//! The saved rules are edited, not saved anew, which would also keep those of a container runtime.

use std::path::Path;

use super::run::Port;
use super::{Args, Backend};
use crate::host::files::{Document, Writer};
use crate::host::{Changes, Context, Result, platform};

const FAMILIES: [(&str, [&str; 2]); 2] = [
    ("iptables", ["/etc/sysconfig/iptables", "/etc/iptables/rules.v4"]),
    ("ip6tables", ["/etc/sysconfig/ip6tables", "/etc/iptables/rules.v6"]),
];
const APPEND: &str = "-A INPUT ";
const MARK: &str = "--comment rollplay";

/// Says whether iptables had a part.
pub fn apply(context: &Context, args: &Args, ports: &[Port], changes: &mut Changes) -> Result<bool> {
    let mut families = Vec::new();
    for (program, files) in FAMILIES {
        let is_asked_for = args.backend == Backend::Iptables && program == "iptables";
        if !is_asked_for && !platform::has_program(context, program) {
            continue;
        }
        let live = match context.process(program).args(["-w", "-S", "INPUT"]).succeed() {
            Ok(listed) => listed.stdout.text(),
            // The kernel may have no IPv6.
            Err(_) if program == "ip6tables" && !Path::new("/proc/net/if_inet6").exists() => continue,
            Err(failure) => return Err(failure),
        };
        let file = files.into_iter().map(Path::new).find(|file| file.exists());
        let saved = file.map(platform::read).unwrap_or_default();
        if is_asked_for || live.lines().chain(saved.lines()).any(|line| blocks(line) || line.contains(MARK)) {
            if args.service.is_some() || args.zone.is_some() {
                return Err(
                    "`service` and `zone` need firewalld, and this host uses iptables; give `port`".into()
                );
            }
            if args.permanent && args.opens() && file.is_none() {
                return Err(format!(
                    "{program} has no saved rules in {}, so the ports would close at the next boot. \
                     Open them with the tool that loads this host's rules, or set permanent=false",
                    files.join(" or ")
                )
                .into());
            }
            families.push((program, live, file));
        }
    }
    for (program, live, file) in &families {
        if args.immediate {
            let mut rules: Vec<_> =
                live.lines().filter(|line| line.starts_with(APPEND)).map(str::to_owned).collect();
            for port in ports {
                change_live(context, args, (program, &mut rules), port, changes)?;
            }
        }
        if let Some(file) = file.filter(|_| args.permanent) {
            change_saved(context, args, file, ports, changes)?;
        }
    }
    Ok(!families.is_empty())
}

fn change_live(
    context: &Context,
    args: &Args,
    (program, rules): (&str, &mut Vec<String>),
    port: &Port,
    changes: &mut Changes,
) -> Result<()> {
    let rule = rule(port);
    let copies = rules.iter().filter(|line| **line == rule).count();
    if !args.note(changes, &format!("{port} in {program}"), copies > 0) || context.dry {
        return Ok(());
    }
    let run = |action: &[&str]| {
        context.process(program).arg("-w").args(action).args(rule.split(' ').skip(2)).succeed()
    };
    if args.opens() {
        let place = rules.iter().position(|line| must_precede(line)).unwrap_or(rules.len());
        run(&["-I", "INPUT", &(place + 1).to_string()])?;
        rules.insert(place, rule);
        return Ok(());
    }
    (0..copies).try_for_each(|_| run(&["-D", "INPUT"]).map(drop))
}

fn change_saved(
    context: &Context,
    args: &Args,
    file: &Path,
    ports: &[Port],
    changes: &mut Changes,
) -> Result<()> {
    let document = Document::open(context, file)?;
    let mut lines: Vec<_> = document.text.split_inclusive('\n').map(str::to_owned).collect();
    for port in ports {
        let rule = rule(port);
        // `iptables-save --counters` puts them first.
        let bare = |line: &str| {
            line.trim().trim_start_matches(|letter| "[0123456789:] ".contains(letter)).to_owned()
        };
        let is_open = lines.iter().any(|line| bare(line) == rule);
        if !args.note(changes, &format!("{port} in {}", file.display()), is_open) {
            continue;
        }
        if is_open {
            lines.retain(|line| bare(line) != rule);
            continue;
        }
        let mut table = lines.iter().enumerate().skip_while(|(_, line)| line.trim() != "*filter");
        let place = table.find(|(_, line)| line.trim() == "COMMIT" || must_precede(&bare(line)));
        let (place, _) =
            place.ok_or_else(|| format!("{} has no table *filter to add the rule to", file.display()))?;
        lines.insert(place, rule + "\n");
    }
    document.save(context, &Writer::plain(), &lines.concat()).map(drop)
}

/// As iptables itself prints it.
fn rule(port: &Port) -> String {
    let (protocol, range) = (&port.protocol, port.range(':'));
    format!("{APPEND}-p {protocol} -m {protocol} --dport {range} -m comment {MARK} -j ACCEPT")
}

fn blocks(line: &str) -> bool {
    let refuses = line.contains(APPEND) && (line.contains("-j DROP") || line.contains("-j REJECT"));
    refuses || line.starts_with("-P INPUT DROP") || line.starts_with(":INPUT DROP")
}

/// An opening goes before whatever might refuse the packet, but a ban on a source stays ahead of it.
fn must_precede(line: &str) -> bool {
    line.starts_with(APPEND) && !line.contains("-j ACCEPT") && !line.starts_with("-A INPUT -s ")
}
