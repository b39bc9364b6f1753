//! Makes the command's changes one by one, and can be interrupted between any two.

use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use zonedrift_model::printable;
use zonedrift_model::{Repair, Written, listed};
use zonedrift_readers::writer::{self, Sent};
use zonedrift_sources::{Editor, WriteCredentials};

use super::Session;

/// How long an interruption waits for the answer to a request that has been sent.
const LAST_ANSWER: Duration = Duration::from_secs(3);

impl Session {
    /// One that fails keeps no other from being tried. `states` are those that must not be locked.
    /// After `interrupt` there are fewer outcomes than repairs.
    pub(super) async fn write_all<'s>(
        &self,
        repairs: &[Repair],
        states: impl Fn(&Repair) -> BTreeSet<&'s str>,
        interrupt: &CancellationToken,
    ) -> Vec<Written> {
        let (editor, mut sent) = (self.editor(repairs), Vec::new());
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
                Err(error) => Sent::Settled(Written::Failed(error.to_string())),
            });
        }
        // One listing of a zone, after all the writes, settles every one that is unclear.
        let (mut zones, mut outcomes) = (BTreeMap::new(), Vec::new());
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
    let given_up = async {
        interrupt.cancelled().await;
        sleep(LAST_ANSWER).await;
    };
    tokio::select! {
        sent = writer::send(editor, repair) => sent,
        () = given_up => Sent::Settled(Written::InDoubt("interrupted before the cloud answered".into())),
    }
}
