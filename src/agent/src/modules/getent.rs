use std::collections::BTreeMap;

use serde_json::Value;

/// By its first column, the other columns of each entry.
pub type Entries = BTreeMap<String, Value>;

crate::module! {
    /// Reads one of the host's databases. Afterwards its entries are also `host.facts.getent_DATABASE`.
    name: "getent",
    effect: Read,
    params: Args {
        /// Such as `passwd`, `group`, `hosts` or `services`.
        database: String,
        /// The one entry to read. The default is all.
        key: Option<String>,
        /// The one source to ask, such as `files`.
        service: Option<String>,
        /// What stands between columns. The default is a colon for accounts, and otherwise spaces.
        split: Option<String>,
        /// Whether a missing `key` is a failure. Otherwise its entry is `none`.
        fail_key: bool = true,
    },
    result: Found {
        /// The database.
        database: String,
        /// By its first column, a list of each entry's other columns. Where that repeats, a list of such lists.
        entries: Entries,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, BTreeMap, Entries, Found, Value};
    use crate::host::{Context, Done, Result, Run};

    const NO_SUCH_KEY: i32 = 2;

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Found>> {
            let service = self.service.as_ref().map(|service| format!("--service={service}"));
            let output =
                context.tool("getent").args(service).args(["--", &self.database]).args(&self.key).run()?;
            let entries = match (output.rc, &self.key) {
                (0, _) => self.parse(&output.stdout.text()),
                (NO_SUCH_KEY, Some(key)) if !self.fail_key => {
                    std::iter::once((key.clone(), Value::Null)).collect()
                }
                (NO_SUCH_KEY, Some(key)) => return Err(format!("`{key}` is not in {}", self.database).into()),
                _ => {
                    return Err(format!("getent {}: {}", output.status(), output.stderr.text().trim()).into());
                }
            };
            Ok(Done::unchanged(Found { database: self.database, entries }))
        }
    }

    impl Args {
        fn parse(&self, text: &str) -> Entries {
            let has_colons = ["passwd", "shadow", "group", "gshadow"].contains(&self.database.as_str());
            let separator = self.split.as_deref().filter(|it| !it.is_empty()).or(has_colons.then_some(":"));
            let mut rows = BTreeMap::<_, Vec<Value>>::new();
            for line in text.lines() {
                let columns: Vec<_> = separator
                    .map_or_else(|| line.split_whitespace().collect(), |it| line.split(it).collect());
                if let [key, rest @ ..] = &columns[..] {
                    rows.entry((*key).to_owned()).or_default().push(rest.into());
                }
            }
            rows.into_iter()
                .map(|(key, mut all)| (key, if all.len() == 1 { all.remove(0) } else { all.into() }))
                .collect()
        }
    }
}
