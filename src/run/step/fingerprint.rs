//! What the journal keeps of a call: enough to tell whether an edited playbook would make the same one.

use std::time::{Duration, UNIX_EPOCH};

use rollplay_agent::protocol::UploadKind;
use serde_json::json;

use super::Ending;
use super::prepared::Prepared;
use super::transfer::Cargo;
use crate::journal::{StepEntry, short_hash};
use crate::run::resume::Wanted;
use crate::run::walk::{Context, Walker};
use crate::schema::{self, Effect, Module, Transfer, Type};
use crate::transport::Work;

impl Walker {
    /// The call's next try. A read that is sent `ahead` needs a receipt too, as a change may overtake its answer.
    pub(super) fn wanted(&self, call: &Prepared, ending: &Ending, ahead: bool, cx: &Context) -> Wanted {
        let (module, arguments, change) = (call.step.module, &call.arguments, !call.only_reads());
        let disturbs = module.transfer == Transfer::Download || matches!(module.effect, Effect::Holds);
        let mut wanted = self.plain_try(module, ending);
        wanted.entry = StepEntry {
            change,
            repeatable: !change || call.is_idempotent(),
            shared: cx.in_once,
            arguments: arguments_hash(call, cx),
            receipt: (change || ahead && !disturbs).then(|| call.destination.target()),
            notifies: if change { ending.notices() } else { vec![] },
            ..wanted.entry
        };
        Wanted { secret: arguments.secret, disturbs, ..wanted }
    }

    /// The next try of a read that has nothing to compare.
    pub(super) fn plain_try(&self, module: &Module, ending: &Ending) -> Wanted {
        let entry = StepEntry {
            label: ending.step.label.clone(),
            module: module.name.into(),
            repeatable: true,
            ..StepEntry::default()
        };
        Wanted { key: self.key(ending.next_try()), entry, secret: ending.is_secret(), disturbs: false }
    }

    /// A file that is no newer than the run's last change is not compared, as the run itself may have replaced it.
    pub(super) async fn content_to_compare(&self, call: &Prepared) -> Option<String> {
        if let Cargo::Upload(folder, source) = &call.cargo
            && let Some(path) = folder.on_disk(source)
        {
            let since = UNIX_EPOCH + Duration::from_millis(self.run.ledger.last_activity());
            let mut files = walkdir::WalkDir::new(path).follow_links(true).into_iter().flatten();
            files.find(|file| file.metadata().ok().and_then(|found| found.modified().ok()) > Some(since))?;
        }
        let brings_files =
            matches!(call.cargo, Cargo::Upload(..) | Cargo::Rendered(_)) && !call.arguments.secret;
        if brings_files { content_hash(&call.cargo.work().await.ok()?) } else { None }
    }
}

/// Secrets are left out, since a hash of one can be tried against guesses.
fn arguments_hash(call: &Prepared, cx: &Context) -> String {
    let (module, secret) = (call.step.module, call.arguments.secret);
    let is_credential =
        |name| schema::parameter(module, name).is_some_and(|field| matches!(field.kind, Type::Secret));
    let mut arguments: Vec<_> =
        call.arguments.fields.iter().filter(|(name, _)| !secret && !is_credential(name)).collect();
    arguments.sort_by_key(|(name, _)| *name);
    let mut env: Vec<_> = cx.env.iter().filter(|_| !secret && !cx.env_is_secret).collect();
    env.sort();
    short_hash(&(module.name, call.destination.target(), arguments, env))
}

pub(super) fn content_hash(work: &Work) -> Option<String> {
    let files = work.request.uploads.iter().map(|upload| match &upload.kind {
        UploadKind::File { sha256, .. } => json!([upload.path, sha256]),
        UploadKind::Directory => json!([upload.path]),
    });
    (!work.request.uploads.is_empty()).then(|| short_hash(&files.collect::<Vec<_>>()))
}
