//! Plans as `terraform show -json` prints them, or the output of a run.

mod blocks;
mod document;
mod effects;
mod entry;
mod lines;
mod log;
mod run_error;
mod values;

use std::io::Read;

use zonedrift_model::plan::Plan;

use crate::as_utf8;
use crate::json::{JsonError, Position};

const MAX_MIB: u64 = 1024;
const HOW_TO_MAKE_A_PLAN: &str =
    "`terraform plan -out=tfplan && terraform show -json tfplan > plan.json` makes one";

/// Why a plan could not be parsed.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("this is a binary plan")]
    Binary,
    #[error("the input is empty; {HOW_TO_MAKE_A_PLAN}")]
    Empty,
    #[error("this is a state, not a plan; {HOW_TO_MAKE_A_PLAN}")]
    State,
    #[error(
        "this is not a plan in JSON, and holds no error that zonedrift knows; {HOW_TO_MAKE_A_PLAN}"
    )]
    NotPlan,
    #[error(
        "its `format_version` is newer than this zonedrift, which reads 1.x; upgrade zonedrift"
    )]
    NewerFormat,
    #[error("the plan is cut off at line {0}; print it again with `terraform show -json`")]
    CutOff(usize),
    #[error("not a plan: unexpected text at line {}, column {}; {HOW_TO_MAKE_A_PLAN}", .0.line, .0.column)]
    Malformed(Position),
    #[error(
        "a value at line {0} is too large or too deeply nested for a plan; {HOW_TO_MAKE_A_PLAN}"
    )]
    ValueTooLarge(usize),
    #[error("of several plans, each must be on a single line; `jq -c .` does that")]
    MixedLayout,
    #[error("it is larger than {MAX_MIB} MiB; plan less at once, with -target")]
    TooLarge,
    #[error("{0}")]
    Read(#[from] std::io::Error),
}

impl From<JsonError> for PlanError {
    fn from(error: JsonError) -> Self {
        match error {
            JsonError::CutOff(at) => Self::CutOff(at.line),
            JsonError::Invalid(at) | JsonError::Unexpected(at) => Self::Malformed(at),
            JsonError::TooDeep(at) | JsonError::TooLarge(at) => Self::ValueTooLarge(at.line),
            JsonError::Read(error) => Self::Read(error),
        }
    }
}

/// Reads one plan, several plans with one per line, or the log of a run.
pub fn read_plans(bytes: impl Read) -> Result<Vec<Plan>, PlanError> {
    let mut content = Vec::new();
    if as_utf8(bytes)
        .take((MAX_MIB << 20) + 1)
        .read_to_end(&mut content)? as u64
        > MAX_MIB << 20
    {
        return Err(PlanError::TooLarge);
    }
    let whole = match content.trim_ascii_start() {
        [] => return Err(PlanError::Empty),
        // A saved plan is a zip archive.
        [b'P', b'K', 3, 4, ..] => return Err(PlanError::Binary),
        [b'{', fields @ ..] if !fields.trim_ascii_start().starts_with(b"\"@") => {
            match document::read(&content) {
                Err(error @ PlanError::Malformed(_)) => Some(error),
                result => return result.map(|plan| vec![plan]),
            }
        }
        _ => None,
    };
    let text = String::from_utf8_lossy(&content);
    match (lines::read(&text)?, whole) {
        (plans, _) if !plans.is_empty() => Ok(plans),
        (_, Some(error)) => Err(error),
        (_, None) => log::read(&text).map(|plan| vec![plan]),
    }
}
