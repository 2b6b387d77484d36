//! The facts about disks and file systems.

use std::collections::BTreeMap;

use serde_json::Value;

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
        /// The bytes in a block. This and the next six are absent when `size_total` is.
        block_size: Option<u64>,
        /// How many blocks it has.
        block_total: Option<u64>,
        /// How many are free for users other than root.
        block_available: Option<u64>,
        /// The rest.
        block_used: Option<u64>,
        /// How many inodes it has.
        inode_total: Option<u64>,
        /// How many are free.
        inode_available: Option<u64>,
        /// The rest.
        inode_used: Option<u64>,
        /// The file system's UUID, or `N/A`.
        uuid: String,
        /// Always 0, as in the kernel's table.
        dump: u32,
        /// Likewise.
        passno: u32,
    }
}

crate::record! {
    pub struct Device {
        /// Such as `256.00 GB`.
        size: String,
        /// The same in sectors.
        sectors: u64,
        /// The bytes in a sector.
        sectorsize: String,
        /// `1` or `0`.
        removable: String,
        /// `1` or `0`.
        rotational: String,
        /// The bytes that it discards at a time, or `0`.
        support_discard: String,
        /// Such as `mq-deadline`.
        scheduler_mode: String,
        /// Always 1, as in Ansible.
        r#virtual: u32,
        /// Its controller as `lspci` names it, or an empty string.
        host: String,
        /// Its maker, or `none`.
        vendor: Value,
        /// Its model, or `none`.
        model: Value,
        /// Its SAS address, or `none`.
        sas_address: Value,
        /// Its SAS handle, or `none`.
        sas_device_handle: Value,
        /// Its serial number.
        serial: Option<String>,
        /// Its World Wide Name.
        wwn: Option<String>,
        /// The mapped devices that use it.
        holders: Vec<String>,
        /// Its other names.
        links: Links,
        /// Its partitions, by name.
        partitions: BTreeMap<String, Partition>,
    }
}

crate::record! {
    pub struct Partition {
        /// Such as `512.00 MB`.
        size: String,
        /// The same in sectors.
        sectors: u64,
        /// The bytes in a sector.
        sectorsize: u64,
        /// Its first sector.
        start: String,
        /// Its file system's UUID, or `none`.
        uuid: Value,
        /// The mapped devices that use it.
        holders: Vec<String>,
        /// Its other names.
        links: Links,
    }
}

crate::record! {
    pub struct Links {
        /// Those in /dev/disk/by-id.
        ids: Vec<String>,
        /// Those in /dev/disk/by-uuid.
        uuids: Vec<String>,
        /// Those in /dev/disk/by-label.
        labels: Vec<String>,
        /// The devices that are built on it.
        masters: Vec<String>,
    }
}

crate::record! {
    pub struct DeviceLinks {
        /// Those in /dev/disk/by-id, by device.
        ids: BTreeMap<String, Vec<String>>,
        /// Those in /dev/disk/by-uuid.
        uuids: BTreeMap<String, Vec<String>>,
        /// Those in /dev/disk/by-label.
        labels: BTreeMap<String, Vec<String>>,
        /// The devices that are built on each.
        masters: BTreeMap<String, Vec<String>>,
    }
}
