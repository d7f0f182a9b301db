fn main() -> std::process::ExitCode {
    palmclock::main()
}
