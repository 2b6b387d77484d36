#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
pub(super) mod store;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::shared::State;

crate::module! {
    /// Keeps values on the host, where later steps and runs read them as `host.facts.local.NAME`.
    ///
    /// Every user of the host can read them, so they are no place for a secret.
    name: "local_facts",
    effect: Changes,
    rules: [RequiredIf("state", "present", &["values"])],
    params: Args {
        /// What the values are about: letters, digits, `_` and `-`.
        name: String,
        /// Each replaces the kept value of its key, and `none` removes it. Other keys stay.
        values: Option<BTreeMap<String, Value>>,
        /// `absent` forgets all that is kept under the name.
        state: State = "present",
        /// The directory. `host.facts` reads only the default, and `setup` any.
        fact_path: PathBuf = "/etc/rollplay/facts.d",
    },
    result: Kept {
        /// All that is now kept under the name.
        facts: BTreeMap<String, Value>,
    },
}
