fn main() -> std::process::ExitCode {
    rollplay_agent::serve::main()
}
