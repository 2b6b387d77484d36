//! What the journal is told of a call: who it is, and enough to tell whether a resume would make the same one.

use rollplay_agent::protocol::UploadKind;
use serde_json::{Value as Json, json};

use super::Completion;
use super::prepared::Prepared;
use super::transfer::Payload;
use crate::expr::Bindings;
use crate::graph::Node;
use crate::journal::{StepEntry, unkeyed_hash};
use crate::run::halt::Flow;
use crate::run::resume::{Intent, Role, Unkeyed};
use crate::run::route::{address, route};
use crate::run::walk::{Context, Walker};
use crate::schema::{self, Effect, Module, Transfer, Type};
use crate::transport::{Machine, Route, Work};
use crate::value::Blocked;

impl Walker {
    /// The call's next try. A read that is sent `ahead` needs a receipt too, as a change may overtake its answer.
    pub(super) async fn intent(
        &mut self,
        call: &Prepared,
        completion: &Completion,
        ahead: bool,
        cx: &Context,
    ) -> Flow<Intent> {
        let (module, change, run) = (call.step.module, !call.only_reads(), std::rc::Rc::clone(&self.run));
        let view = run.world.view(&call.destination.host);
        // A route that is wrong fails the step when that connects.
        let reach = |_: &dyn Bindings| match route(&view, &call.destination, &run.options) {
            Ok(route) => Ok(Some((change.then(|| address(&view, &route.machine)).flatten(), route))),
            Err(Blocked::Error(_)) => Ok(None),
            Err(blocked) => Err(blocked),
        };
        let (address, route) = self.compute(&call.node.span, cx, reach).await?.unzip();
        let is_local = route.as_ref().is_some_and(|route| route.machine == Machine::Controller);
        let (fetches, holds) =
            (module.transfer == Transfer::Download, matches!(module.effect, Effect::Holds));

        let host = call.destination.target().host;
        let user = route.as_ref().filter(|_| change).and_then(user_of);
        let arguments =
            run.journal.hash(&(module.name, host, user, sorted(&call.arguments.fields), sorted(&*cx.env)));
        // A change is known by its place, so that an edit shows. A read is known by what it asks.
        let name = self.conditional_name(call.node).unwrap_or_else(|| {
            if change { module.name.into() } else { format!("{} {:.12}", module.name, arguments) }
        });
        let plain = self.plain_intent(call.node, module, &name, completion, cx);
        let has_receipt = (change || ahead && !fetches && !holds) && !run.options.dry;
        let entry = StepEntry {
            change,
            repeatable: !change || call.is_idempotent(),
            recurs: cx.recurs,
            shared: cx.in_once,
            local: change && is_local || fetches,
            arguments,
            address: address.flatten(),
            receipt: has_receipt.then(|| call.destination.target()),
            notifies: if change { completion.notices() } else { vec![] },
            ..plain.entry
        };
        let role = match plain.role {
            _ if holds => Role::Lock,
            Role::Other if !(change || fetches || cx.handled || cx.ignores_errors(call.node)) => Role::Check,
            role => role,
        };
        let unkeyed = run.journal.names_by_label.then(|| unkeyed(call, cx));
        Ok(Intent { entry, role, has_local_effects: fetches, unkeyed, ..plain })
    }

    /// The next try of a read that has nothing to compare. `name` is for its identity.
    pub(super) fn plain_intent(
        &mut self,
        node: &Node,
        module: &Module,
        name: &str,
        completion: &Completion,
        cx: &Context,
    ) -> Intent {
        let entry = StepEntry {
            label: completion.step.label.clone(),
            written: node.modifiers.label.is_none().then(|| super::label::written(node, module, cx)),
            module: module.name.into(),
            repeatable: true,
            ..StepEntry::default()
        };
        let id = completion.next_try(|| self.identify_next(name, cx));
        let role = if cx.uses.matters(node) { Role::Source } else { Role::Other };
        Intent {
            key: self.key(id),
            entry,
            role,
            has_local_effects: false,
            files_changed: None,
            unkeyed: None,
        }
    }

    /// Adds the files that the call would bring now, for a validation pass to hold against those that it brought.
    pub(super) async fn add_files(&self, call: &Prepared, intent: &mut Intent) {
        let Ok(work) = call.payload.work(&*self.run.effects).await else { return };
        intent.entry.content = self.content_hash(call, &work);
        if let Some(unkeyed) = &mut intent.unkeyed {
            unkeyed.content = Some(unkeyed_hash(&files(&work, false)));
        }
        if let Some(path) = call.payload.source() {
            intent.files_changed = self.run.effects.last_changed(path).await;
        }
    }

    pub(super) fn content_hash(&self, call: &Prepared, work: &Work) -> Option<String> {
        if let Payload::Ansible(packed, _) = &call.payload {
            return Some(self.run.journal.hash(&packed.sha256));
        }
        let files = files(work, call.arguments.text("mode") == Some("preserve"));
        (!files.is_empty()).then(|| self.run.journal.hash(&files))
    }
}

/// Whom the step runs as, unless ssh's own configuration decides.
fn user_of(route: &Route) -> Option<&str> {
    match (&route.run_as, &route.machine) {
        (Some(run_as), _) => Some(&run_as.user),
        (None, Machine::Ssh(target)) => target.user.as_deref(),
        (None, Machine::Controller) => None,
    }
}

fn sorted<'a, T>(entries: impl IntoIterator<Item = (&'a String, T)>) -> Vec<(&'a String, T)> {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(name, _)| *name);
    entries
}

fn files(work: &Work, with_modes: bool) -> Vec<Json> {
    let files = work.request.uploads.iter().map(|upload| match &upload.kind {
        UploadKind::File { sha256, .. } if with_modes => json!([upload.path, sha256, upload.mode]),
        UploadKind::File { sha256, .. } => json!([upload.path, sha256]),
        UploadKind::Directory => json!([upload.path]),
    });
    files.collect()
}

/// Format 1 left out all of a secret step's arguments, and every credential.
fn unkeyed(call: &Prepared, cx: &Context) -> Unkeyed {
    let (module, secret) = (call.step.module, call.arguments.secret);
    let is_credential =
        |name: &str| schema::parameter(module, name).is_some_and(|field| matches!(field.kind, Type::Secret));
    let arguments = sorted(call.arguments.fields.iter().filter(|(name, _)| !secret && !is_credential(name)));
    let env = sorted(cx.env.iter().filter(|_| !secret && !cx.env_is_secret));
    let is_written_out =
        call.step.terms().all(|term| term.as_literal().is_some()) && matches!(call.payload, Payload::None);
    Unkeyed {
        omits_secrets: secret && !is_written_out
            || cx.env_is_secret
            || call.arguments.fields.keys().any(|name| is_credential(name)),
        arguments: unkeyed_hash(&(module.name, call.destination.target(), arguments, env)),
        content: None,
    }
}
