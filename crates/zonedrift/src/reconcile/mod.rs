//! `zonedrift reconcile`: shows what would restore the declared records and, if told to, does it.

mod apply;
mod report;
mod restore;
mod undo;
mod undo_file;

use std::io::{IsTerminal, stdin};

use anyhow::{Context, ensure};
use zonedrift_config::{Config, Document, Inputs};
use zonedrift_model::counted;
use zonedrift_readers::Readers;

use self::report::Report;
use crate::cli::{ReconcileArgs, ReconcileFormat};
use crate::{Exit, logging, print};

pub async fn run(args: ReconcileArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    // Undoing is for emergencies, and must not depend on a state.
    let mut config = match args.undo {
        Some(_) => Config::without_states(&args.estate.overrides(), &document)?,
        None => args.estate.config(&document)?,
    };
    // Only declared records are restored, so an account that cannot be listed must not stop that.
    config.options.discovery = Default::default();
    let _logging = logging::start(config.log_format, config.log_level)?;
    config.log_warnings();
    let session = Session {
        readers: Readers::for_scan(&config)?,
        config,
        args,
    };
    let report = match &session.args.undo {
        Some(path) => session.undo(&undo_file::read(path)?).await?,
        None => session.restore().await?,
    };
    print(&match session.args.format {
        ReconcileFormat::Text => report.outcome_summary(),
        ReconcileFormat::Json => report.json()?,
    })?;
    Ok(report.exit())
}

/// Whether the previewed changes are about to be made.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    DryRun,
    Apply,
}

struct Session {
    args: ReconcileArgs,
    config: Config,
    readers: Readers,
}

impl Session {
    /// Prints the planned changes. With JSON output they go to standard error, and only if a
    /// confirmation prompt follows.
    fn preview(&self, report: &Report, mode: Mode) -> anyhow::Result<()> {
        match self.args.format {
            ReconcileFormat::Text => print(&report.preview())?,
            ReconcileFormat::Json if mode == Mode::Apply && !self.args.yes => {
                anstream::eprint!("{}", report.preview());
            }
            ReconcileFormat::Json => {}
        }
        Ok(())
    }

    fn confirm(&self, report: &Report) -> anyhow::Result<()> {
        if self.args.yes {
            return Ok(());
        }
        ensure!(
            stdin().is_terminal(),
            "nothing was changed: there is no terminal to ask on; pass --yes"
        );
        eprint!(
            "Change {} in the cloud? Only `yes` will be accepted: ",
            counted(report.swaps(), "record")
        );
        let mut answer = String::new();
        stdin()
            .read_line(&mut answer)
            .context("cannot read the answer")?;
        ensure!(
            answer.trim().eq_ignore_ascii_case("yes"),
            "cancelled, and nothing was changed"
        );
        Ok(())
    }
}
