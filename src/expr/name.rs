//! What a name in an expression stands for.

/// A place in the frame of the running task, flow, `fn` or file.
pub type Slot = usize;

/// What a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ref {
    Slot(Slot),
    Constant(usize),
    Input(usize),
    Builtin(Builtin),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Builtin {
    Host,
    Groups,
    Inventory,
    Run,
    Omit,
    /// Under `use ansible`: the map of every name that the file does not declare.
    Variables,
}

impl Builtin {
    pub const ALL: [Self; 5] = [Self::Host, Self::Groups, Self::Inventory, Self::Run, Self::Omit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Groups => "groups",
            Self::Inventory => "inventory",
            Self::Run => "run",
            Self::Omit => "omit",
            Self::Variables => "vars",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|builtin| builtin.name() == name)
    }
}
