//! MAC addresses, as in the collections ansible.utils and community.general.

use std::net::Ipv6Addr;

use super::address::Network;
use super::random::draws;
use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::Outcome;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("hwaddr|macaddr(query='')", hwaddr, "The MAC address, or `none` if it is none. `query` is a form: `linux`, `unix`, `cisco`, `eui48`, `win`, `bare`, `pgsql`, `int` or `bool`."),
    ("slaac(query)", slaac, "The address that the MAC address `query` takes in an IPv6 network, or false."),
    ("impure random_mac(seed=none) -> string", random_mac, "A MAC address that starts with this prefix, such as `52:54:00`."),
];

/// Its groups may be of one, two, three or six bytes.
pub fn parse(text: &str) -> Option<u64> {
    let separator = text.chars().find(|letter| ":-.".contains(*letter)).unwrap_or(':');
    let groups: Vec<_> = text.split(separator).collect();
    let digits = Some(12 / groups.len()).filter(|_| [1, 2, 3, 6].contains(&groups.len()))?;
    groups.iter().try_fold(0, |number, group| {
        let fits = group.len() == digits || (group.len() < digits && groups.len() > 2);
        let part = u64::from_str_radix(group, 16).ok().filter(|_| fits && !group.starts_with('+'))?;
        Some(number << (4 * digits) | part)
    })
}

fn spelled(number: u64, digits: usize, separator: &str) -> String {
    let all = format!("{number:012x}");
    (0..12).step_by(digits).map(|start| &all[start..start + digits]).collect::<Vec<_>>().join(separator)
}

fn hwaddr(args: &Args) -> Outcome {
    let (text, query) = (args.string()?, args.text("query")?);
    let Some(number) = parse(&text) else {
        let is_asked = matches!(query.as_str(), "" | "bool");
        return if is_asked { Ok(().into()) } else { Err(format!("`{text}` is not a MAC address")) };
    };
    Ok(match query.as_str() {
        "" => text.into(),
        "bool" => true.into(),
        "int" => number.into(),
        "linux" => spelled(number, 2, ":").into(),
        "unix" => number.to_be_bytes().map(|byte| format!("{byte:x}"))[2..].join(":").into(),
        "cisco" => spelled(number, 4, ".").into(),
        "eui48" | "win" => spelled(number, 2, "-").to_uppercase().into(),
        "bare" => spelled(number, 12, "").to_uppercase().into(),
        "pgsql" | "postgresql" | "psql" => spelled(number, 6, ":").into(),
        other => return Err(format!("there is no form `{other}`")),
    })
}

fn slaac(args: &Args) -> Outcome {
    let network = Network::read(&args.subject, 128).filter(|network| network.width() == 128);
    let Some((network, mac)) = network.zip(parse(&args.text("query")?)) else { return Ok(false.into()) };
    let interface = ((mac >> 24) << 40 | 0xfffe << 24 | mac & 0xff_ffff) ^ 1 << 57;
    Ok(Ipv6Addr::from(network.first() | u128::from(interface)).to_string().into())
}

fn random_mac(args: &Args) -> Outcome {
    let prefix = args.string()?.to_lowercase();
    let mut bytes: Vec<_> = prefix.split(':').filter(|byte| !byte.is_empty()).map(str::to_owned).collect();
    let is_byte = |byte: &String| byte.len() == 2 && byte.chars().all(|digit| digit.is_ascii_hexdigit());
    if bytes.len() > 5 || !bytes.iter().all(is_byte) {
        return Err(format!("`{prefix}` is not up to five bytes of a MAC address, such as `52:54:00`"));
    }
    // Ansible draws ten digits, of which the first is not zero, and takes as many as it needs.
    let drawn = format!("{:x}", (1 << 36) + draws(args)?((1 << 40) - (1 << 36)));
    bytes.extend((0..(6 - bytes.len()).min(5)).map(|index| drawn[2 * index..][..2].to_owned()));
    Ok(bytes.join(":").into())
}
