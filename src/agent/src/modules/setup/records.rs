//! The facts that have parts.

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
    }
}

crate::record! {
    pub struct Mount {
        /// Where it is mounted.
        mount: String,
        /// What is mounted.
        device: String,
        /// The kind of file system.
        fstype: String,
        /// The mount options, separated by commas.
        options: String,
        /// Its size in bytes. It is absent if the file system does not answer at once.
        size_total: Option<u64>,
        /// The bytes free for users other than root. It is absent when `size_total` is.
        size_available: Option<u64>,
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
    }
}

crate::record! {
    pub struct AppArmor {
        /// `enabled` or `disabled`.
        status: String,
    }
}
