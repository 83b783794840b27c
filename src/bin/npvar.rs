//! The `npvar` command.

/// A search makes millions of small allocations, and the system's allocator takes a sixth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    npvar::cli::main(std::env::args_os().collect()).into()
}
