crate::shared::form! {
    /// Another name for `dnf`.
    name: "yum",
    of: package,
    run: |args, context| args.run_as(super::package::Form::Dnf, context),
}
