fn main() -> std::process::ExitCode {
    rollplay::main()
}
