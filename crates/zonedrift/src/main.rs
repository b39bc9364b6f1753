fn main() -> std::process::ExitCode {
    zonedrift::main()
}
