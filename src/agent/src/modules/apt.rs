crate::shared::form! {
    /// The same as `package`, on a host that has apt.
    ///
    /// As in Ansible, a step that only fetches the indexes, or only has `clean`, counts as a change.
    name: "apt",
    of: package,
    run: |args, context| args.run_as(super::package::Form::Apt, context),
}
