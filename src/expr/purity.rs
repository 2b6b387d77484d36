/// What a built-in's value depends on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purity {
    /// Its arguments alone.
    #[default]
    Pure,
    /// Also the controller's environment, which a run does not change.
    Local,
    /// Files, the clock or chance. It waits for the steps before it, and may differ the next time.
    Impure,
}
