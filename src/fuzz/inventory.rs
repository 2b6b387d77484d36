use crate::diag::Diagnostic;
use crate::inventory::{Inventory, Pattern};
use crate::value::to_json;

fn load(bytes: &[u8]) -> Result<Inventory, Diagnostic> {
    let file = tempfile::NamedTempFile::with_prefix("hosts").unwrap();
    std::fs::write(&file, bytes).unwrap();
    Inventory::load(&[file.path().display().to_string()], None)
}

/// It loads consistently, or is refused by name.
pub fn inventory(bytes: &[u8]) -> bool {
    let loaded = load(bytes).inspect_err(|error| assert!(error.render(false).contains("hosts")));
    let Ok(inventory) = loaded else { return false };
    assert!(inventory.warnings().iter().all(|warning| warning.render(false).contains("hosts")));
    let hosts = inventory.host_names();
    assert_eq!(inventory.members("all").unwrap().len(), hosts.len());
    for host in hosts.iter().take(20) {
        assert!(
            inventory.groups_of(host).iter().all(|group| inventory.members(group).unwrap().contains(host))
        );
        for name in inventory.variable_names(host) {
            let variable = inventory.variable(host, &name).unwrap();
            if variable.encrypted {
                _ = variable.protect("name", variable.value.clone());
            }
            to_json(&variable.value);
        }
    }
    true
}

/// It selects only hosts that exist.
pub fn pattern(bytes: &[u8]) -> bool {
    thread_local! {
        static HOSTS: Inventory = load(include_bytes!("../../tests/fuzz/seeds/inventory/ini")).unwrap();
    }
    HOSTS.with(|inventory| {
        let selected =
            Pattern::parse(&String::from_utf8_lossy(bytes)).and_then(|pattern| inventory.select(&pattern));
        selected.inspect(|hosts| assert!(hosts.iter().all(|host| inventory.host(host).is_some()))).is_ok()
    })
}
