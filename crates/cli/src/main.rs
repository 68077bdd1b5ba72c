//! The `shapecheck` program.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;

// The unwinder is linked in, since loading it as a shared library takes a thirtieth of a usual run.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::use_huge_pages();
    shapecheck_cli::main(std::env::args_os()).into()
}
