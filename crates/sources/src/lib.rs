//! Everything that talks to a cloud or a state backend, one module to a service. Only the
//! [`Editor`] writes.

mod audit;
pub mod aws;
mod budget;
mod clouds;
mod editor;
mod failure;
pub mod google;
pub mod live_dns;
mod pacer;
pub mod state;

pub use audit::{AuditLog, AuditPage};
pub use budget::{Budget, Gate, LocalGate, Rate};
pub use clouds::Clouds;
pub use editor::{Editor, WriteAccess, WriteError, WriteErrorKind};
