//! What the kernel says of its parameters, its load and this process.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::host::files::paths;
use crate::host::platform::mounts;
use crate::protocol::Fields;

/// By name: the last value of each parameter, and all its values.
pub fn parameters(cmdline: &str) -> [Fields; 2] {
    let (mut last, mut all) = (Fields::new(), Fields::new());
    let mut is_quoted = false;
    // The kernel knows only double quotes, and Ansible keeps them.
    let words = cmdline.split(|letter| {
        is_quoted ^= letter == '"';
        letter == ' ' && !is_quoted
    });
    for word in words.filter(|word| !word.is_empty()) {
        let (name, value) =
            word.split_once('=').map_or((word, true.into()), |(name, text)| (name, json!(text)));
        match all.get_mut(name) {
            Some(Value::Array(earlier)) => earlier.push(value.clone()),
            Some(earlier) if value.is_string() => *earlier = json!([earlier, value]),
            _ => _ = all.insert(name.to_owned(), value.clone()),
        }
        last.insert(name.to_owned(), value);
    }
    [last, all]
}

pub fn load(loadavg: &str) -> BTreeMap<String, f64> {
    let numbers = loadavg.split(' ').map_while(|number| number.parse().ok());
    ["1m", "5m", "15m"].map(str::to_owned).into_iter().zip(numbers).collect()
}

/// Only root may look at the root directory of process 1. Others see that nothing is mounted at their own.
pub fn is_chroot(mount_table: &str) -> bool {
    match (fs::metadata("/"), fs::metadata("/proc/1/root/.")) {
        (Ok(own), Ok(first)) => !paths::same_file(&own, &first),
        _ => !mounts::rows(mount_table).any(|[_, point, ..]| point == "/"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_parameter_is_a_list_in_one_map_only() {
        let [last, all] = parameters("root=UUID=1 ro console=tty0  console=ttyS0 x=\"a b\"");
        assert_eq!(json!(last), json!({"root": "UUID=1", "ro": true, "console": "ttyS0", "x": "\"a b\""}));
        assert_eq!(all["console"], json!(["tty0", "ttyS0"]));
    }
}
