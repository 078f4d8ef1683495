//! The `faultline` program.

fn main() -> std::process::ExitCode {
    faultline::front::command_line::run()
}
