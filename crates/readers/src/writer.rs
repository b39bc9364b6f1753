//! Makes a repair, and finds out what came of it. The command and the daemon both go through here.

use zonedrift_engine::reconcile::{Standing, standing};
use zonedrift_model::{Content, Memo, Part, Reading, Records, Repair, Target, Wanted, Written};
use zonedrift_sources::{Clouds, Editor, WriteError, WriteErrorKind};

/// How much of a service's own explanation is repeated.
const DETAIL_CHARACTERS: usize = 400;

pub async fn write(clouds: &Clouds, editor: &Editor, repair: &Repair) -> Written {
    match send(editor, repair).await {
        Sent::Settled(written) => written,
        Sent::Unclear(unclear) => {
            unclear.settle(repair, records(clouds, repair).await.ok().as_ref())
        }
    }
}

pub enum Sent {
    Settled(Written),
    Unclear(Unclear),
}

/// Only the zone can tell a lost race from a bad value, or a lost answer from a lost request.
pub struct Unclear {
    cause: String,
    kind: WriteErrorKind,
}

pub async fn send(editor: &Editor, repair: &Repair) -> Sent {
    let Err(WriteError {
        mut cause,
        detail,
        kind,
    }) = editor.swap(repair).await
    else {
        return Sent::Settled(Written::Done);
    };
    if let Some(detail) = detail.filter(|_| !repair.is_sensitive()) {
        cause = format!(
            "{cause}: {}",
            String::from_iter(detail.chars().take(DETAIL_CHARACTERS))
        );
    }
    match kind {
        WriteErrorKind::Refused => Sent::Settled(Written::Failed(cause)),
        _ => Sent::Unclear(Unclear { cause, kind }),
    }
}

impl Unclear {
    /// `records` were read after the write, if they could be.
    pub fn settle(self, repair: &Repair, records: Option<&Records>) -> Written {
        match (self.kind, records.map(|records| standing(repair, records))) {
            (WriteErrorKind::InDoubt, Some(Standing::After)) => Written::Done,
            (WriteErrorKind::InDoubt, _) => Written::InDoubt(self.cause),
            (_, Some(Standing::After | Standing::Other)) => Written::Raced,
            _ => Written::Failed(self.cause),
        }
    }
}

/// The repair's zone as it is now.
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
        )
        .await;
    match snapshot.get(&part) {
        Some(Reading::Found(Content::Records(records))) => Ok(records.clone()),
        _ => Err(snapshot
            .error()
            .unwrap_or_else(|| "the zone no longer exists".into())),
    }
}
