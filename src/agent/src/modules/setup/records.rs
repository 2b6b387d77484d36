//! The facts that have parts.

use serde_json::Value;

use crate::protocol::Fields;

crate::record! {
    pub struct DefaultAddress {
        /// The host's address.
        address: Option<String>,
        /// The interface that has it.
        interface: Option<String>,
        /// The router, if the route has one.
        gateway: Option<String>,
        /// The length of the network's prefix, as text.
        prefix: Option<String>,
        /// The network's mask, for IPv4.
        netmask: Option<String>,
        /// The network's address, for IPv4.
        network: Option<String>,
        /// The interface's hardware address.
        macaddress: Option<String>,
        /// The interface's MTU.
        mtu: Option<u32>,
        /// The interface's kind, such as `ether`.
        r#type: Option<String>,
        /// The same as `interface`, for IPv4.
        alias: Option<String>,
        /// The broadcast address or an empty string, for IPv4.
        broadcast: Option<String>,
        /// `global` or `link`, for IPv6.
        scope: Option<String>,
    }
}

crate::record! {
    pub struct Selinux {
        /// `enabled` or `disabled`. When it is disabled, the other fields are absent.
        status: String,
        /// `enforcing` or `permissive`.
        mode: Option<String>,
        /// The mode after the next boot.
        config_mode: Option<String>,
        /// The policy, such as `targeted`.
        r#type: Option<String>,
    }
}

crate::record! {
    pub struct Interface {
        /// Its name.
        device: String,
        /// It is not down.
        active: bool,
        /// Such as `ether`, `bridge`, `bonding` or `loopback`.
        r#type: String,
        /// Its hardware address.
        macaddress: Option<String>,
        /// Its MTU.
        mtu: Option<u32>,
        /// Its first IPv4 address.
        ipv4: Option<Ipv4>,
        /// Its others.
        ipv4_secondaries: Option<Vec<Ipv4>>,
        /// Its IPv6 addresses.
        ipv6: Option<Vec<Ipv6>>,
        /// It takes packets for other addresses too.
        promisc: bool,
        /// In Mbit/s, if it is up. It is -1 if the driver does not know.
        speed: Option<i64>,
        /// Its device's address on the bus.
        pciid: Option<String>,
        /// Its driver's kernel module.
        module: Option<String>,
        /// A bridge's ID.
        id: Option<String>,
        /// A bridge's ports.
        interfaces: Option<Vec<String>>,
        /// The bridge runs the spanning tree protocol.
        stp: Option<bool>,
        /// A bond's members.
        slaves: Option<Vec<String>>,
        /// A bond's mode.
        mode: Option<String>,
        /// The milliseconds between a bond's link checks.
        miimon: Option<String>,
        /// A bond's `slow` or `fast`.
        lacp_rate: Option<String>,
        /// A bond's preferred member.
        primary: Option<String>,
        /// The bond takes packets from inactive members too.
        all_slaves_active: Option<bool>,
        /// The own hardware address of a bond's member.
        perm_macaddress: Option<String>,
    }
}

crate::record! {
    pub struct Ipv4 {
        /// The address.
        address: String,
        /// The length of the network's prefix.
        prefix: String,
        /// The network's mask.
        netmask: String,
        /// The network's address.
        network: String,
        /// The broadcast address, or an empty string.
        broadcast: String,
    }
}

crate::record! {
    pub struct Ipv6 {
        /// The address.
        address: String,
        /// The length of the network's prefix.
        prefix: String,
        /// `global`, `link` or `host`.
        scope: String,
    }
}

crate::record! {
    pub struct DateTime {
        /// Four digits.
        year: String,
        /// Two digits.
        month: String,
        /// Two digits.
        day: String,
        /// Two digits.
        hour: String,
        /// Two digits.
        minute: String,
        /// Two digits.
        second: String,
        /// Such as `Friday`.
        weekday: String,
        /// From 0 for Sunday.
        weekday_number: String,
        /// From 00, until the year's first Monday.
        weeknumber: String,
        /// Such as `2024-03-04`.
        date: String,
        /// Such as `01:04:05`.
        time: String,
        /// The seconds since 1970.
        epoch: String,
        /// The same.
        epoch_int: String,
        /// In UTC, such as `2024-03-03T23:04:05Z`.
        iso8601: String,
        /// The same with microseconds.
        iso8601_micro: String,
        /// Such as `20240304T010405`.
        iso8601_basic_short: String,
        /// The same with microseconds.
        iso8601_basic: String,
        /// The time zone's abbreviation.
        tz: String,
        /// The same in summer time.
        tz_dst: String,
        /// Such as `+0200`.
        tz_offset: String,
    }
}

crate::record! {
    pub struct Lsb {
        /// Such as `Ubuntu`.
        id: Option<String>,
        /// The full name.
        description: Option<String>,
        /// Such as `24.04`.
        release: Option<String>,
        /// Such as `24`.
        major_release: Option<String>,
        /// Such as `noble`.
        codename: Option<String>,
    }
}

crate::record! {
    pub struct Dns {
        /// The servers.
        nameservers: Option<Vec<String>>,
        /// The domains that are tried for a short name.
        search: Option<Vec<String>>,
        /// The host's own.
        domain: Option<String>,
        /// The networks whose addresses come first.
        sortlist: Option<Vec<String>>,
        /// Each with its value, or `true`.
        options: Option<Fields>,
    }
}

crate::record! {
    pub struct AppArmor {
        /// `enabled` or `disabled`.
        status: String,
    }
}

crate::record! {
    pub struct Memory {
        /// The memory.
        real: Usage,
        /// The same, with buffers and caches counted as free.
        nocache: Usage,
        /// The swap space.
        swap: Usage,
    }
}

crate::record! {
    pub struct Usage {
        /// All of it. `nocache` has none.
        total: Option<u64>,
        /// The part in use.
        used: u64,
        /// The rest.
        free: u64,
        /// For `swap`, the part that is also in memory.
        cached: Option<u64>,
    }
}

crate::record! {
    pub struct Reachable {
        /// Those of IPv4.
        ipv4: Vec<String>,
        /// Those of IPv6.
        ipv6: Vec<String>,
    }
}

crate::record! {
    pub struct Systemd {
        /// Such as 252.
        version: u32,
        /// What it was built with, such as `+PAM -XKBCOMMON`.
        features: String,
    }
}

crate::record! {
    pub struct Python {
        /// Its path.
        executable: String,
        /// Such as `cpython`.
        r#type: String,
        /// It can speak TLS.
        has_sslcontext: bool,
        /// Its version.
        version: PythonVersion,
        /// The same five values as a list.
        version_info: Vec<Value>,
    }
}

crate::record! {
    pub struct PythonVersion {
        /// Such as 3.
        major: u64,
        /// Such as 11.
        minor: u64,
        /// Such as 2.
        micro: u64,
        /// Such as `final`.
        releaselevel: String,
        /// The number of a pre-release.
        serial: u64,
    }
}
