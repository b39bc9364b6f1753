//! Every decision that zonedrift makes: what to read, what is drift, and when to say so.
//!
//! There is no I/O here and no clock. An [`Estate`] indexes an inventory; from it come the
//! [`Estate::targets`] still to be read and the [`Estate::evaluate`]d findings, which
//! [`lifecycle::advance`] turns into changes to the stored ones.

pub mod advice;
pub mod attribution;
mod cache;
mod checks;
mod compare;
mod conceal;
pub mod display;
mod estate;
mod evaluate;
mod evaluation;
pub mod explain;
mod hcl;
pub mod ignore;
pub mod lifecycle;
mod lookup;
mod matcher_index;
mod options;
pub mod overview;
pub mod reconcile;
mod record_data;
pub mod rules;
mod scope;

pub use cache::EvaluationCache;
pub use estate::Estate;
pub use evaluation::{Evaluation, Suspension};
pub use options::{ExternalDns, Options};
