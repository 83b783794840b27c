//! The `npvar` command.

fn main() -> std::process::ExitCode {
    npvar::cli::main(std::env::args_os().collect()).into()
}
