//! The blocks of a Slack message about unreadable sources, stuck locks and stalled jobs.

use serde_json::{Value, json};
use zonedrift_model::{Trouble, TroubleKind, printable};

use super::markup::{code, context, formatted, plain};

const CAUSE_LIMIT: usize = 1800;

pub fn trouble_line(trouble: &Trouble, ended: bool) -> String {
    let source = code(&trouble.title());
    let since = trouble.since.strftime("%Y-%m-%d %H:%M UTC");
    match (trouble.kind, ended) {
        (TroubleKind::Blind, false) => {
            format!(":warning: {source} has not been read since {since}")
        }
        (TroubleKind::StuckLock, false) => format!(":lock: {source} has been locked since {since}"),
        (TroubleKind::Blind, true) => {
            format!(
                ":white_check_mark: {source}, unread since {since}, has recovered or is no longer watched"
            )
        }
        (TroubleKind::StuckLock, true) => {
            format!(":white_check_mark: {source} is no longer locked")
        }
        (TroubleKind::Stalled, false) => {
            format!(":warning: The job {source} has been stalled since {since}")
        }
        (TroubleKind::Stalled, true) => {
            format!(":white_check_mark: The job {source} is no longer stalled")
        }
    }
}

pub fn trouble_blocks(trouble: &Trouble, ended: bool) -> Vec<Value> {
    let line = trouble_line(trouble, ended);
    let cause = printable(&trouble.message.replace('\n', "; "));
    let cause = (!ended).then(|| context(plain(&cause, CAUSE_LIMIT)));
    [json!({"type": "section", "text": formatted(&line)})]
        .into_iter()
        .chain(cause)
        .collect()
}
