use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(turaco_cli::main(std::env::args_os()))
}
