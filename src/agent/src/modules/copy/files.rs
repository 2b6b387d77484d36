//! Writes the files of a tree. Those that differ come in one stream, and share their syncs.

use std::path::Path;

use super::run::Copier;
use crate::host::Result;
use crate::host::files::{Content, Lock, Replacement, Written, replace_all};

#[derive(Default)]
pub(super) struct Files<'a> {
    differing: Vec<Replacement<'a>>,
    lock: Lock,
}

impl<'a> Files<'a> {
    /// `None` if `force` keeps the file out, or if it is left for [`Self::finish`].
    pub fn put(
        &mut self,
        copier: &mut Copier,
        dest: &Path,
        content: Content<'a>,
        source_mode: u32,
        inherits: bool,
    ) -> Result<Option<Written>> {
        let Some(dest) = copier.aim(dest, source_mode, inherits)? else { return Ok(None) };
        let (context, writer) = (copier.context, &copier.writer);
        // While a stream waits for a slow validator, the agent would not hear an interrupt.
        if context.dry || writer.validator.is_some() {
            return writer.install(context, &dest, &content).map(Some);
        }
        self.lock.move_to(context, &dest)?;
        let kept = writer.keep_if_same(context, &dest, &content)?;
        if kept.is_none() {
            self.differing.push(Replacement { dest, content, attributes: writer.attributes.clone() });
        }
        Ok(kept)
    }

    pub fn finish(self, copier: &mut Copier, note: &mut dyn FnMut(Written)) -> Result<()> {
        drop(self.lock);
        replace_all(copier.context, &mut copier.writer, &self.differing, &mut |_, written| {
            note(written);
            Ok(())
        })
    }
}
