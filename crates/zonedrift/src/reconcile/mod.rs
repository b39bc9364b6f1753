//! `zonedrift reconcile`: shows what would restore the declared records and, if told to, does it.

mod apply;
mod journal;
mod report;
mod restore;
mod undo;
mod writer;

use std::io::{IsTerminal, stdin};

use anyhow::{Context, ensure};
pub use journal::Journal;
pub use writer::write;

use self::report::Report;
use crate::cli::{ReconcileArgs, ReconcileFormat};
use crate::config::{Config, Document, Inputs};
use crate::readers::Readers;
use crate::report::counted;
use crate::{Exit, logging, print};

pub async fn run(args: ReconcileArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    // Undoing is for emergencies, and must not depend on a state.
    let load = if args.undo.is_some() {
        Config::without_states
    } else {
        Config::new
    };
    let config = load(&args.estate, &document)?;
    let _logging = logging::start(config.log_format, config.log_level)?;
    config.log_warnings();
    let session = Session {
        readers: Readers::for_scan(&config)?,
        config,
        args,
    };
    let report = match &session.args.undo {
        Some(path) => session.undo(&Journal::read(path)?).await?,
        None => session.restore().await?,
    };
    print(&match session.args.format {
        ReconcileFormat::Text => report.conclusion(),
        ReconcileFormat::Json => report.json()?,
    })?;
    Ok(report.exit())
}

struct Session {
    args: ReconcileArgs,
    config: Config,
    readers: Readers,
}

impl Session {
    /// With JSON on standard output, it goes where the question will.
    fn preview(&self, report: &Report, will_ask: bool) -> anyhow::Result<()> {
        match self.args.format {
            ReconcileFormat::Text => print(&report.preview())?,
            ReconcileFormat::Json if will_ask && !self.args.yes => {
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
            "Change {} in the cloud? Only `yes` will do: ",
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
