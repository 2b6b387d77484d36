/// Evaluating expressions is mostly allocation: with the system's allocator, `rollplay test` takes a third longer.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rollplay::main()
}
