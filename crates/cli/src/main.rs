//! The `shapecheck` program.

fn main() -> std::process::ExitCode {
    shapecheck_cli::main(std::env::args_os()).into()
}
