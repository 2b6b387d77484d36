crate::shared::form! {
    /// The same as `package`, on a host that has dnf or yum.
    ///
    /// As in Ansible, without `allow_downgrade` a newer version than the one asked for stays, and is no error.
    name: "dnf",
    of: package,
    run: |args, context| args.run_as(super::package::Form::Dnf, context),
}
