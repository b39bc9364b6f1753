//! Applies a repair and determines its outcome, for both the command and the daemon.

use zonedrift_engine::reconcile::{RepairStatus, repair_status};
use zonedrift_model::history::ZoneDetails;
use zonedrift_model::{Content, Memo, Part, Reading, Records, Repair, Target, Wanted, WriteResult};
use zonedrift_sources::{Clouds, Editor, WriteError, WriteErrorKind};

/// How much of a service's error message is quoted.
const MAX_DETAIL_CHARS: usize = 400;

/// Sends a repair and, if the outcome is unclear, reads the zone to find out what happened.
pub async fn write(clouds: &Clouds, editor: &Editor, repair: &Repair) -> WriteResult {
    match send(editor, repair).await {
        Sent::Settled(written) => written,
        Sent::Unclear(unclear) => {
            unclear.settle(repair, records(clouds, repair).await.ok().as_ref())
        }
    }
}

/// The immediate result of [`send`].
pub enum Sent {
    Settled(WriteResult),
    Unclear(Unclear),
}

/// A failed write whose outcome needs a read of the zone: only that distinguishes a concurrent
/// change from an invalid value, or a lost response from a lost request.
pub struct Unclear {
    cause: String,
    kind: WriteErrorKind,
}

/// Sends a repair without reading the zone afterwards.
pub async fn send(editor: &Editor, repair: &Repair) -> Sent {
    let Err(WriteError {
        mut cause,
        detail,
        kind,
    }) = editor.swap(repair).await
    else {
        return Sent::Settled(WriteResult::Done);
    };
    if let Some(detail) = detail.filter(|_| !repair.is_sensitive()) {
        cause = format!(
            "{cause}: {}",
            String::from_iter(detail.chars().take(MAX_DETAIL_CHARS))
        );
    }
    match kind {
        WriteErrorKind::Refused => Sent::Settled(WriteResult::Failed(cause)),
        _ => Sent::Unclear(Unclear { cause, kind }),
    }
}

impl Unclear {
    /// Decides the outcome from the zone's `records` after the write, which are `None` if they
    /// could not be read.
    pub fn settle(self, repair: &Repair, records: Option<&Records>) -> WriteResult {
        match (
            self.kind,
            records.map(|records| repair_status(repair, records)),
        ) {
            (WriteErrorKind::InDoubt, Some(RepairStatus::After)) => WriteResult::Done,
            (WriteErrorKind::InDoubt, _) => WriteResult::InDoubt(self.cause),
            (_, Some(RepairStatus::After | RepairStatus::Other)) => WriteResult::Raced,
            _ => WriteResult::Failed(self.cause),
        }
    }
}

/// Reads the current records of the repair's zone.
pub async fn records(clouds: &Clouds, repair: &Repair) -> Result<Records, String> {
    let part = Part::Records(repair.zone.clone());
    let wanted = vec![Wanted {
        part: part.clone(),
        placement: repair.placement.clone(),
    }];
    let snapshot = clouds
        .read(
            &Target {
                source: part.source(),
                wanted,
            },
            &mut Memo::default(),
            &ZoneDetails::default(),
        )
        .await;
    match snapshot.get(&part) {
        Some(Reading::Found(Content::Records(records))) => Ok(records.clone()),
        _ => Err(snapshot
            .error()
            .unwrap_or_else(|| "the zone no longer exists".into())),
    }
}
