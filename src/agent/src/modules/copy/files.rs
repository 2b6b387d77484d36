//! Writes the files of a tree. Those that differ come in one stream, and share their syncs.

use std::path::{Path, PathBuf};

use super::run::Copier;
use crate::host::Result;
use crate::host::files::{Attributes, Batch, Content, Incoming, Lock, Written};

#[derive(Default)]
pub(super) struct Files<'a> {
    differing: Vec<File<'a>>,
    lock: Lock,
}

struct File<'a> {
    dest: PathBuf,
    content: Content<'a>,
    attributes: Attributes,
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
            self.differing.push(File { dest, content, attributes: writer.attributes.clone() });
        }
        Ok(kept)
    }

    pub fn finish(self, copier: &mut Copier, note: &mut dyn FnMut(Written)) -> Result<()> {
        drop(self.lock);
        let mut batch = Batch::for_files(self.differing.len());
        let written = write(&self.differing, copier, &mut batch, note);
        // What was replaced before a failure must last too.
        let synced = batch.sync();
        written.and(synced)
    }
}

fn write(
    files: &[File],
    copier: &mut Copier,
    batch: &mut Batch,
    note: &mut dyn FnMut(Written),
) -> Result<()> {
    let context = copier.context;
    let mut incoming = Incoming::of(context, files.iter().map(|file| &file.content))?;
    let mut staged_files = files.iter();
    for (index, file) in files.iter().enumerate() {
        context.check()?;
        batch.stage(context, &copier.writer, &file.dest, &file.content, &mut incoming)?;
        if batch.is_full() || index + 1 == files.len() {
            let mut lock = Lock::default();
            for (staged, file) in batch.take()?.into_iter().zip(&mut staged_files) {
                lock.move_to(context, &file.dest)?;
                copier.writer.attributes.clone_from(&file.attributes);
                note(copier.writer.install_staged(context, &file.dest, &file.content, Some(staged))?);
            }
            batch.release();
        }
    }
    Ok(())
}
