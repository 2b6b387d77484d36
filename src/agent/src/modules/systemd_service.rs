crate::shared::form! {
    /// Another name for `systemd`.
    name: "systemd_service",
    of: service,
    rules: super::systemd::RULES,
    run: crate::host::Run::run,
}
