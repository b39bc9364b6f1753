//! Every decision that zonedrift makes: what to read, what is drift, and when to say so.
//!
//! There is no I/O here and no clock. An [`Estate`] indexes an inventory; from it come the
//! [`Estate::targets`] still to be read and the [`Estate::evaluate`]d findings, which
//! [`lifecycle::advance`] turns into changes to the stored ones.

pub mod advice;
pub mod attribution;
mod checks;
mod claims;
mod compare;
mod draft;
mod estate;
mod evaluation;
pub mod explain;
mod hcl;
pub mod ignore;
pub mod lifecycle;
mod lookup;
mod matcher_index;
mod memory;
mod options;
pub mod overview;
mod ownership;
pub mod reconcile;
pub mod rules;
mod scope;
mod secrecy;
mod spellings;
mod state_anomalies;
mod unread_states;

pub use estate::Estate;
pub use evaluation::{Evaluation, Suspension};
pub use memory::Memory;
pub use options::{ExternalDns, Options};
