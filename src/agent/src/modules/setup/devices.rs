//! Block devices, from sysfs and udev's links, and what LVM makes of them.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::software::says;
use super::storage_records::{Device, DeviceLinks, Links, Partition};
use crate::host::Context;
use crate::host::platform::{link_name, names_in, read, read_if_any};

/// The unit of every size in sysfs, whatever the device's own.
const SECTOR_BYTES: u64 = 512;

/// The names in one of udev's directories, by the device that they lead to.
pub fn names_by_device(directory: &Path) -> BTreeMap<String, Vec<String>> {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for name in names_in(directory) {
        if let Some(device) = link_name(directory.join(&name)) {
            names.entry(device).or_default().push(name);
        }
    }
    names
}

pub fn links(root: &Path) -> DeviceLinks {
    let [ids, uuids, labels] =
        ["id", "uuid", "label"].map(|kind| names_by_device(&root.join(format!("dev/disk/by-{kind}"))));
    let mut masters = BTreeMap::<_, Vec<_>>::new();
    for master in names_in(root.join("sys/block")) {
        for device in names_in(root.join("sys/block").join(&master).join("slaves")) {
            masters.entry(device).or_default().push(master.clone());
        }
    }
    DeviceLinks { ids, uuids, labels, masters }
}

/// `controllers` is what `lspci -D` prints.
pub fn devices(root: &Path, links: &DeviceLinks, controllers: &str) -> BTreeMap<String, Device> {
    let all = root.join("sys/block");
    let described = |name: String| (name.clone(), device(&all.join(&name), &name, links, controllers));
    names_in(&all).into_iter().map(described).collect()
}

fn device(directory: &Path, name: &str, links: &DeviceLinks, controllers: &str) -> Device {
    let text = |file: &str| read(directory.join(file));
    let optional = |file: &str| read_if_any(directory.join(file));
    let sector = text("queue/logical_block_size").parse().unwrap_or(SECTOR_BYTES).max(1);
    let partition = |name: String| {
        let (directory, links) = (directory.join(&name), links.of(&name));
        let partition = Partition {
            start: read_if_any(directory.join("start"))?,
            size: spelled(bytes(&directory)),
            sectors: bytes(&directory) / sector,
            sectorsize: sector,
            uuid: links.uuids.first().cloned().into(),
            holders: holders(&directory),
            links,
        };
        Some((name, partition))
    };
    let own = links.of(name);
    let bus_path = directory.canonicalize().unwrap_or_default();
    let controller = |address: &std::ffi::OsStr| {
        controllers.lines().find_map(|line| line.strip_prefix(address.to_str()?)?.strip_prefix(' '))
    };
    Device {
        size: spelled(bytes(directory)),
        sectors: bytes(directory) / sector,
        sectorsize: sector.to_string(),
        removable: text("removable"),
        rotational: text("queue/rotational"),
        support_discard: text("queue/discard_granularity"),
        scheduler_mode: text("queue/scheduler").split(['[', ']']).nth(1).unwrap_or_default().to_owned(),
        r#virtual: 1,
        host: bus_path.iter().rev().find_map(controller).unwrap_or_default().to_owned(),
        vendor: optional("device/vendor").into(),
        model: optional("device/model").into(),
        sas_address: optional("device/sas_address").into(),
        sas_device_handle: optional("device/sas_device_handle").into(),
        serial: optional("device/serial"),
        wwn: own.ids.iter().find_map(|id| id.strip_prefix("wwn-")).map(str::to_owned),
        holders: holders(directory),
        links: own,
        partitions: names_in(directory).into_iter().filter_map(partition).collect(),
    }
}

impl DeviceLinks {
    fn of(&self, device: &str) -> Links {
        let [ids, uuids, labels, masters] = [&self.ids, &self.uuids, &self.labels, &self.masters]
            .map(|all| all.get(device).cloned().unwrap_or_default());
        Links { ids, uuids, labels, masters }
    }
}

fn holders(directory: &Path) -> Vec<String> {
    let all = directory.join("holders");
    let mapped = names_in(&all).into_iter().filter(|name| name.starts_with("dm-"));
    mapped.map(|name| read_if_any(all.join(&name).join("dm/name")).unwrap_or(name)).collect()
}

fn bytes(directory: &Path) -> u64 {
    read(directory.join("size")).parse().unwrap_or(0_u64).saturating_mul(SECTOR_BYTES)
}

#[expect(clippy::cast_precision_loss, reason = "two decimals are shown")]
fn spelled(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1024);
    let unit = ["Bytes", "KB", "MB", "GB", "TB", "PB", "EB"][power as usize];
    format!("{:.2} {unit}", bytes as f64 / 1024_u64.pow(power) as f64)
}

pub fn lvm(context: &Context) -> Value {
    let report = |program: &str, columns: &str, fields: &[&str]| {
        let options =
            ["--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "--options", columns];
        Some(by_first_column(&says(context, program, &options)?, fields))
    };
    let all = || {
        Some(json!({
            "vgs": report("vgs", "vg_name,vg_size,vg_free,lv_count,pv_count", &["size_g", "free_g", "num_lvs", "num_pvs"])?,
            "lvs": report("lvs", "lv_name,lv_size,vg_name", &["size_g", "vg"])?,
            "pvs": report("pvs", "pv_name,pv_size,pv_free,vg_name", &["size_g", "free_g", "vg"])?,
        }))
    };
    rustix::process::geteuid().is_root().then(all).flatten().unwrap_or("N/A".into())
}

fn by_first_column(report: &str, fields: &[&str]) -> Value {
    let rows = report.lines().filter_map(|line| line.trim().split_once(','));
    rows.map(|(name, rest)| (name, fields.iter().copied().zip(rest.split(',')).collect::<Value>())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::ToWire;

    #[test]
    fn a_disk_has_its_partitions_names_and_holders() {
        let root = tempfile::tempdir().unwrap();
        let script = "d=sys/devices/0000:00:1f.2/sda; mkdir -p $d/queue $d/device $d/sda1/holders/dm-0/dm sys/block/dm-0/slaves/sda1
            ln -s ../devices/0000:00:1f.2/sda sys/block/sda
            mkdir -p dev/disk/by-id dev/disk/by-uuid; ln -s ../../sda dev/disk/by-id/wwn-0x5; ln -s ../../sda1 dev/disk/by-uuid/u-1
            cd $d; echo 3145728 >size; echo 4096 >queue/logical_block_size; echo 'none [bfq]' >queue/scheduler
            echo 'Disk  ' >device/model; echo 2048 >sda1/start; echo 1024 >sda1/size; echo vg-root >sda1/holders/dm-0/dm/name";
        let made = std::process::Command::new("sh").args(["-ec", script]).current_dir(&root).status();
        assert!(made.unwrap().success());
        let all = devices(root.path(), &links(root.path()), "0000:00:1f.2 SATA controller: Some\n").to_wire();
        let fields = ["size", "sectors", "scheduler_mode", "host", "model", "vendor", "wwn"];
        assert_eq!(
            json!(fields.map(|name| &all["sda"][name])),
            json!(["1.50 GB", 393_216, "bfq", "SATA controller: Some", "Disk", null, "0x5"])
        );
        assert_eq!(
            all["sda"]["partitions"],
            json!({"sda1": {"size": "512.00 KB", "sectors": 128, "sectorsize": 4096, "start": "2048", "uuid": "u-1",
                "holders": ["vg-root"], "links": {"ids": [], "uuids": ["u-1"], "labels": [], "masters": ["dm-0"]}}})
        );
    }

    #[test]
    fn a_report_of_lvm_is_keyed_by_name() {
        assert_eq!(
            by_first_column("  root,9.50,vg0\n", &["size_g", "vg"]),
            json!({"root": {"size_g": "9.50", "vg": "vg0"}})
        );
    }
}
