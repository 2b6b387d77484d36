use std::path::Path;

use super::store::{self, Values};
use super::{Args, Kept, State};
use crate::host::files::{Attributes, Document, Lock, Writer, paths};
use crate::host::{Changes, Context, Done, OrFail, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Kept>> {
        let name = &self.name;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(format!("{name:?} cannot name local facts. Use letters, digits, `_` and `-`").into());
        }
        let path = paths::require("fact_path", &self.fact_path)?.join(format!("{name}.json"));
        match self.state {
            State::Present => keep(context, &path, self.values.unwrap_or_default()),
            State::Absent => forget(context, &path),
        }
    }
}

fn keep(context: &Context, path: &Path, values: Values) -> Result<Done<Kept>> {
    // Facts are gathered as whichever user needs them first, so the umask has no say.
    Attributes::default().with_mode(Some("0755"))?.make_directories(context, paths::parent(path))?;
    let file = Document::open(context, path)?;
    let before = file.exists().then(|| store::decode(file.text.as_bytes())).transpose();
    let before = before.or_cannot("update", path)?;
    let mut facts = before.clone().unwrap_or_default();
    facts.extend(values);
    facts.retain(|_, value| !value.is_null());
    if before.as_ref() == Some(&facts) {
        return Ok(Done::unchanged(Kept { facts }));
    }
    let attributes = Attributes::default().with_mode(before.is_none().then_some("0644"))?;
    let writer = Writer { attributes, ..Writer::plain() };
    let written = file.save(context, &writer, &store::encode(&facts)?)?;
    Ok(Done::new(written.changed, Kept { facts }).with_diffs(written.diffs))
}

fn forget(context: &Context, path: &Path) -> Result<Done<Kept>> {
    let _lock = Lock::on(context, path)?;
    let mut changes = Changes::to("local facts");
    changes.remove(context, path)?;
    Ok(changes.done(Kept::default()))
}
