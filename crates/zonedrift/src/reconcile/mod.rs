//! `zonedrift reconcile`: shows what would restore the declared records and, if told to, does it.

mod journal;
mod report;
mod restore;
mod undo;
mod writer;

use std::io::{IsTerminal, stdin};

use anyhow::{Context, ensure};
use futures_util::future::try_join_all;
pub use journal::Journal;
pub use writer::write;
use zonedrift_model::{Provider, Repair, Written};
use zonedrift_sources::aws::Identity;
use zonedrift_sources::{Editor, WriteAccess};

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
    let load = if args.undo.is_some() { Config::without_states } else { Config::new };
    let config = load(&args.estate, &document)?;
    let _logging = logging::start(config.log_format, config.log_level)?;
    config.log_warnings();
    let session = Session { readers: Readers::for_scan(&config)?, config, args };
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
                anstream::eprint!("{}", report.preview())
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
        eprint!("Change {} in the cloud? Only `yes` will do: ", counted(report.swaps(), "record"));
        let mut answer = String::new();
        stdin().read_line(&mut answer).context("cannot read the answer")?;
        ensure!(answer.trim().eq_ignore_ascii_case("yes"), "cancelled, and nothing was changed");
        Ok(())
    }

    /// One that fails keeps no other from being tried. `states` are those that must not be locked.
    async fn write_all<'s>(
        &self,
        repairs: &[Repair],
        states: impl Fn(&Repair) -> Vec<&'s str>,
    ) -> Vec<Written> {
        let role = self
            .args
            .write_role
            .iter()
            .map(|arn| Identity { role_arn: Some(arn.clone()), ..Identity::default() });
        let zones = repairs
            .iter()
            .map(|repair| &repair.zone)
            .filter(|zone| zone.provider() == Provider::Aws);
        let access =
            zones.flat_map(|zone| role.clone().map(|role| (zone.clone(), WriteAccess::Aws(role))));
        let (clouds, mut outcomes) = (&self.readers.clouds, Vec::new());
        let editor = Editor::new(clouds, &access.collect());
        for repair in repairs {
            let locks =
                states(repair).into_iter().map(|state| self.readers.confirm_unlocked(state));
            outcomes.push(match try_join_all(locks).await {
                Ok(_) => write(clouds, &editor, repair).await,
                Err(error) => Written::Failed(error.to_string()),
            });
        }
        outcomes
    }
}
