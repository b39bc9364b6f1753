//! All of zonedrift's decisions: what to read, what counts as drift, and when to alert.
//!
//! This crate does no I/O and never reads the clock. An [`Estate`] indexes an inventory.
//! [`Estate::targets`] says what else to read, [`Estate::evaluate`] produces the findings, and
//! [`lifecycle::advance`] turns those into changes to the stored findings.

pub mod advice;
pub mod attribution;
mod cache;
mod causes;
mod checks;
mod compare;
pub mod display;
mod estate;
mod evaluate;
mod evaluation;
pub mod explain;
pub mod export;
mod external_dns;
mod hcl;
pub mod history;
pub mod ignore;
pub mod impact;
pub mod lifecycle;
mod listings;
mod lookup;
mod matcher_index;
mod options;
pub mod overview;
pub mod reconcile;
mod record_data;
mod redact;
pub mod rules;
mod scope;
mod selection;
mod sharing;
pub mod zone_comparison;

pub use cache::EvaluationCache;
pub use estate::{Estate, SourceUsers};
pub use evaluation::{Evaluation, SharedRecord, Suspension};
pub use options::{Discovery, ExternalDns, Options};
pub use selection::Selection;
