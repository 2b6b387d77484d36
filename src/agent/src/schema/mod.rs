//! The typed description of a module, from which `check`, the docs and the editor read.

mod module;
mod parts;
mod text;
mod typed;

pub(crate) use parts::{choice, record};
#[doc(hidden)]
pub use text::{plain_name, unindent, utf8_prefix};
pub use typed::{CommandLine, Mode, Pattern, Script, Seconds, Secret, Text, Typed};

#[derive(Debug)]
pub struct Module {
    pub name: &'static str,
    pub doc: &'static str,
    pub effect: Effect,
    pub transfer: Transfer,
    /// The first may be given by position.
    pub params: &'static [Field],
    /// Without `changed`, `skipped` and `failed`, which every result has.
    pub result: &'static [Field],
    pub rules: &'static [Rule],
    /// For a module whose first parameter chooses what it does. `result` then has the fields of them all.
    pub actions: &'static [Action],
    pub verdicts: &'static [Verdict],
    /// It takes arguments beside `params`.
    pub takes_any: bool,
    /// It is one of Ansible's, so its result may have any field, and may set facts.
    pub is_ansible: bool,
}

#[derive(Debug)]
pub struct Action {
    pub name: &'static str,
    pub doc: &'static str,
    /// The fields of the module's result that this action can give.
    pub result: &'static [&'static str],
}

/// The fields in which a check gives its answer. If the playbook does not read the result, a no fails the step.
#[derive(Debug, Clone, Copy)]
pub struct Verdict {
    /// A boolean. A result that lacks it, as another action's does, is no verdict.
    pub passed: &'static str,
    /// Text that says why not.
    pub reason: &'static str,
}

/// A parameter, or a field of a result.
#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub doc: &'static str,
    pub kind: Type,
    /// A parameter that must be given, or a field that a successful result always has.
    pub required: bool,
    /// The default as a playbook would write it.
    pub default: Option<&'static str>,
}

/// The controller converts each argument to the wire form named here; the default is a JSON string.
#[derive(Debug, Clone, Copy)]
pub enum Type {
    /// Any JSON.
    Any,
    /// A JSON boolean.
    Bool,
    /// A JSON integer.
    Int,
    /// A JSON number.
    Float,
    String,
    /// A string, or any other value as its JSON text.
    Text,
    /// A path on the host.
    Path,
    /// Permission bits, in octal or symbolic form.
    Mode,
    /// In Python's syntax.
    Regex,
    /// A JSON number of seconds.
    Duration,
    /// A credential. It is never shown, and does not make the result secret.
    Secret,
    /// A JSON array of words, split from a literal before values are filled in.
    CommandLine,
    /// Shell text, whose values are quoted for where they stand.
    Script,
    Choice(&'static [&'static str]),
    /// A JSON array. A playbook may give a single item instead.
    List(&'static Type),
    /// A JSON object with any keys.
    Map(&'static Type),
    /// A JSON object with these keys.
    Record(&'static [Field]),
}

#[derive(Debug, Clone, Copy)]
pub enum Effect {
    /// Never changes the host.
    Read,
    /// Changes nothing, but its agent holds something for the run, which each new agent must take again.
    Holds,
    /// Changes only the paths that its arguments name.
    ChangesPaths,
    /// May change anything on the host.
    Changes,
    /// Reads when its first parameter is one of these, and may otherwise change anything.
    ReadsWhen(&'static [&'static str]),
}

/// What the controller does with its own files around the call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    None,
    /// Uploads `src`, if given and `remote_src` is not set.
    Upload,
    /// Renders `src` with `vars`, and uploads the text. `vars` is not sent.
    Render,
    /// Stores the downloaded file under `dest`.
    Download,
}

/// A constraint on which parameters are given together.
#[derive(Debug, Clone, Copy)]
pub enum Rule {
    AtMostOne(&'static [&'static str]),
    AtLeastOne(&'static [&'static str]),
    /// The first needs the second.
    Needs(&'static str, &'static str),
    /// When the parameter has this value, the others must be given.
    RequiredIf(&'static str, &'static str, &'static [&'static str]),
}
