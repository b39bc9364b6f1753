//! Makes the command's changes one by one, and can be interrupted between any two.

use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use zonedrift_model::{Repair, WriteResult, listed, printable};
use zonedrift_readers::writer::{self, Sent};
use zonedrift_sources::{Editor, WriteCredentials};

use super::Session;

/// After Ctrl-C, how long to wait for the response to a request in flight.
const INTERRUPT_GRACE: Duration = Duration::from_secs(3);

impl Session {
    /// Applies the repairs in order, continuing after a failure. `states` returns the states that
    /// must be unlocked for a repair. After an interrupt there may be fewer outcomes than repairs.
    pub(super) async fn write_all<'s>(
        &self,
        repairs: &[Repair],
        states: impl Fn(&Repair) -> BTreeSet<&'s str>,
        interrupt: &CancellationToken,
    ) -> Vec<WriteResult> {
        let editor = self.editor(repairs);
        let mut sent = Vec::new();
        for (number, repair) in (1..).zip(repairs) {
            let locks = states(repair)
                .into_iter()
                .map(|state| self.readers.confirm_unlocked(state));
            let Some(unlocked) = interrupt.run_until_cancelled(try_join_all(locks)).await else {
                break;
            };
            let records = listed(repair.swaps.iter().map(|swap| &swap.key));
            anstream::eprintln!("[{number}/{}] {}", repairs.len(), printable(&records));
            sent.push(match unlocked {
                Ok(_) => send_unless_interrupted(&editor, repair, interrupt).await,
                Err(error) => Sent::Settled(WriteResult::Failed(error.to_string())),
            });
        }
        // Resolve the writes whose outcome is unknown by listing each of their zones once, after
        // all writes.
        let mut zones = BTreeMap::new();
        let mut outcomes = Vec::new();
        for (repair, sent) in repairs.iter().zip(sent) {
            outcomes.push(match sent {
                Sent::Settled(written) => written,
                Sent::Unclear(unclear) => {
                    let records = match zones.entry(&repair.zone) {
                        Entry::Occupied(listed) => listed.into_mut(),
                        Entry::Vacant(unlisted) => {
                            let listing = writer::records(&self.readers.clouds, repair);
                            unlisted.insert(
                                interrupt
                                    .run_until_cancelled(listing)
                                    .await
                                    .and_then(Result::ok),
                            )
                        }
                    };
                    unclear.settle(repair, records.as_ref())
                }
            });
        }
        outcomes
    }

    fn editor(&self, repairs: &[Repair]) -> Editor {
        let role = self.args.write_role.clone();
        let role = role.map(|arn| WriteCredentials {
            role_arn: Some(arn),
            ..WriteCredentials::default()
        });
        let zones = repairs.iter().map(|repair| &repair.zone);
        let access = zones.filter_map(|zone| Some((zone.clone(), role.clone()?)));
        Editor::new(&self.readers.clouds, access.collect())
    }
}

async fn send_unless_interrupted(
    editor: &Editor,
    repair: &Repair,
    interrupt: &CancellationToken,
) -> Sent {
    let grace_expired = async {
        interrupt.cancelled().await;
        sleep(INTERRUPT_GRACE).await;
    };
    tokio::select! {
        sent = writer::send(editor, repair) => sent,
        () = grace_expired => Sent::Settled(WriteResult::InDoubt("interrupted before the cloud answered".into())),
    }
}
