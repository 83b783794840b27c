//! The `npvar` command. The Python package builds the same one from `command`.

mod command;

fn main() -> std::process::ExitCode {
    command::main(std::env::args_os().collect()).into()
}
