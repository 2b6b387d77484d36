//! The execution graph: nested regions whose names have become slots. This is what runs.

mod calls;
mod load;
mod lower;
mod modifiers;
mod needs;
mod node;
mod placement;
mod program;
pub mod render;
mod selection;
mod size;

use std::path::Path;

pub use modifiers::Modifiers;
pub use needs::Needs;
pub use node::{
    Argument, ArgumentValue, Block, Call, Handler, LinePiece, Node, NodeId, NodeKind, Play, Step,
};
pub use program::{Constant, Input, Parameter, Program, Routine, RoutineKind};
pub use selection::{Selection, TagFilter};
pub use size::{Share, count, serial};

use crate::diag::{Diagnostic, Source};
use crate::expr::Folder;

/// Compiles a playbook and the libraries that it uses, or gives every error found.
pub fn compile_file(path: &Path) -> Result<Program, Vec<Diagnostic>> {
    let source = Source::read(path).map_err(|message| vec![Diagnostic::error("unreadable-file", message)])?;
    compile(&source, Folder::Disk(path.parent().map(Path::to_owned).unwrap_or_default()))
}

pub fn compile(source: &std::sync::Arc<Source>, folder: Folder) -> Result<Program, Vec<Diagnostic>> {
    let units = load::load(source, folder)?;
    let (program, mut errors) = lower::lower(&units);
    match calls::callees_first(&program) {
        Ok(order) => errors.extend(placement::check(&program, &order)),
        Err(error) => errors.push(error),
    }
    if errors.is_empty() {
        return Ok(program);
    }
    let place = |error: &Diagnostic| error.span.as_ref().map(|span| (span.source.name.clone(), span.start));
    errors.sort_by_cached_key(place);
    errors.dedup_by(|one, other| one.message == other.message && place(one) == place(other));
    Err(errors)
}
