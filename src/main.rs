//! The `faultline` program.

fn main() -> std::process::ExitCode {
    faultline::run_command_line()
}
