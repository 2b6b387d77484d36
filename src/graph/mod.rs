//! The execution graph: nested regions whose names have become slots. This is what runs.

mod calls;
pub mod dataflow;
mod function;
mod grouping;
mod load;
mod lower;
mod modifiers;
mod needs;
mod node;
mod placement;
mod program;
pub mod render;
mod requirements;
mod selection;
mod size;
mod spread;
mod step;
mod suite;
mod types;
mod value_use;

use std::path::Path;

pub use function::FUNCTION_FAILED;
pub use grouping::{GroupForm, group_name};
pub use load::{Unit, default_alias, read_library};
pub use modifiers::{AnsibleModifiers, Modifiers};
pub use needs::Needs;
pub use node::{Block, Handler, Node, NodeId, NodeKind, Play};
pub use program::{Constant, Input, Parameter, Program, ResultType, Routine, RoutineKind};
pub use selection::{Selection, TagFilter};
pub use size::{Share, count, serial};
pub use spread::Spread;
pub use step::{Argument, ArgumentValue, Custom, LinePiece, Step};
pub use suite::{Mocked, Suite, Test};
pub use types::{Expectation, Expected, Kind, Place, Reach, Shape, Types};

use crate::diag::{Diagnostic, Source};
use crate::expr::Directory;

/// Compiles a playbook and the libraries that it uses, or gives every error found.
pub fn compile_file(path: &Path) -> Result<Program, Vec<Diagnostic>> {
    let (source, directory) = read(path)?;
    compile(&source, directory)
}

/// A playbook's text, and the directory where its paths start.
pub fn read(path: &Path) -> Result<(std::sync::Arc<Source>, Directory), Vec<Diagnostic>> {
    let source = Source::read(path).map_err(|message| vec![Diagnostic::error("unreadable-file", message)])?;
    Ok((source, Directory::Disk(path.parent().map(Path::to_owned).unwrap_or_default())))
}

pub fn compile(source: &std::sync::Arc<Source>, directory: Directory) -> Result<Program, Vec<Diagnostic>> {
    let Analysis { program, errors, .. } = analyse(source, directory);
    program.filter(|_| errors.is_empty()).ok_or(errors)
}

pub struct Analysis {
    /// The playbook is last.
    pub units: Vec<Unit>,
    /// There whenever the files parse, but fit to run only if there are no errors.
    pub program: Option<Program>,
    pub errors: Vec<Diagnostic>,
}

pub fn analyse(source: &std::sync::Arc<Source>, directory: Directory) -> Analysis {
    let units = match load::load(source, directory) {
        Ok(units) => units,
        Err(errors) => return Analysis { units: vec![], program: None, errors },
    };
    let (program, errors) = examine(&units);
    Analysis { units, program: Some(program), errors }
}

fn examine(units: &[Unit]) -> (Program, Vec<Diagnostic>) {
    let (mut program, mut errors) = lower::lower(units);
    let order = calls::callees_first(&program).map_err(|error| errors.push(error)).ok();
    if let Some(order) = &order {
        function::note_dependencies(&program, order);
        errors.extend(calls::constant_cycles(&program));
        errors.extend(placement::check(&program, order));
        errors.extend(suite::empty_tests(&program));
        errors.extend(requirements::check(&program, order));
    }
    value_use::mark(&program);
    let (types, mistakes) = types::check(&program, order.as_deref());
    program.types = types;
    errors.extend(mistakes);
    let place = |error: &Diagnostic| error.span.as_ref().map(|span| (span.source.name.clone(), span.start));
    errors.sort_by_cached_key(place);
    errors.dedup_by(|one, other| one.message == other.message && place(one) == place(other));
    (program, errors)
}
