fn main() -> std::process::ExitCode {
    palmclock::cli::main()
}
