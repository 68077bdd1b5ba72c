//! The `shapecheck` program.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;

// The unwinder is linked in, since loading it as a shared library takes a thirtieth of a usual run.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

// The progress bar and the sizes of files use two functions of the C math library. With those from the libm crate, that
// library is not loaded at all, which saves as much again.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
mod math {
    #[unsafe(no_mangle)]
    extern "C" fn pow(base: f64, exponent: f64) -> f64 {
        libm::pow(base, exponent)
    }

    #[unsafe(no_mangle)]
    extern "C" fn log(number: f64) -> f64 {
        libm::log(number)
    }
}

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::use_huge_pages();
    // SAFETY: no handler is installed. A write past `ulimit -f` then fails like one to a full disk.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    shapecheck_cli::main(std::env::args_os()).into()
}
