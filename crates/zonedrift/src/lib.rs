//! The `zonedrift` program: settings, commands, and the I/O that joins the other crates.

mod allocator;
mod certificates;
mod check;
mod cli;
mod collection;
mod compare_zones;
mod demo;
mod explain;
mod export_zone;
mod logging;
mod notify_test;
mod reconcile;
mod report;
mod rule_docs;
mod scan;
mod serve;
mod signals;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;
use tokio::runtime;

use crate::cli::{Cli, Command, NotifyCommand};

/// Scripts rely on these numbers. clap ends a usage error with 2 as well.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Clean = 0,
    Findings = 1,
    Error = 2,
}

/// Parses the command line, runs the command and returns its exit status.
pub fn main() -> ExitCode {
    let exit = run(Cli::read()).unwrap_or_else(|error| {
        logging::fatal(&error);
        Exit::Error
    });
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> anyhow::Result<Exit> {
    if matches!(cli.command, Command::Serve(_) | Command::Demo(_)) {
        allocator::prefer_memory_to_speed();
    }
    let mut runtime = match cli.command {
        // A scan is a single task, so more threads would only add overhead.
        Command::Scan(_) => runtime::Builder::new_current_thread(),
        _ => runtime::Builder::new_multi_thread(),
    };
    let runtime = runtime
        .enable_all()
        .thread_keep_alive(allocator::IDLE_THREAD_LIFETIME)
        .build()
        .context("cannot start the async runtime")?;
    let exit = runtime.block_on(execute(cli.command));
    // A read that hangs in a blocking thread must not keep the process alive.
    runtime.shutdown_background();
    exit
}

async fn execute(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Scan(args) => return scan::run(args).await,
        Command::Explain(args) => return explain::run(&args).await,
        Command::CompareZones(args) => return compare_zones::run(&args).await,
        Command::ExportZone(args) => export_zone::run(&args).await?,
        Command::Certificates(args) => return certificates::run(&args).await,
        Command::Reconcile(args) => return reconcile::run(args).await,
        Command::Check(args) => return check::run(args).await,
        Command::Notify(NotifyCommand::Test { name, config }) => {
            return notify_test::run(name.as_deref(), config.as_deref()).await;
        }
        Command::Serve(args) => serve::run(args).await?,
        Command::Demo(args) => demo::run(args).await?,
        Command::Rules { id } => print(&rule_docs::render(id.as_deref())?)?,
        Command::Schema => print(&zonedrift_config::schema()?)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "zonedrift", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(Exit::Clean)
}

/// Writes to standard output, with colours only where supported. A closed pipe, as with `head`, is
/// not an error.
fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}
