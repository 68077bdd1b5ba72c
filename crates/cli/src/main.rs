//! The `shapecheck` program.

/// A short run spends much of its time in the allocator and on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    shapecheck_cli::main(std::env::args_os()).into()
}
