//! Everything that talks to a cloud or a state backend. Only the [`Editor`] writes.

mod api_client;
mod budget;
mod cloud;
pub mod clouds;
pub mod config;
mod disk;
mod editor;
mod failure;
mod listing;
mod live_dns;
mod local_gate;
mod pacer;
mod snapshots;
pub mod state;

pub use budget::{Budget, Gate, Rate, Usage};
pub use cloud::{
    AuditLog, AuditPage, Cloud, EventQueue, QueueMessage, WriteCredentials, WriteError,
    WriteErrorKind, ZoneWriter,
};
pub use clouds::{CloudSettings, Clouds};
pub use disk::Disk;
pub use editor::Editor;
pub use failure::Failure;
pub use live_dns::LiveDns;
pub use local_gate::LocalGate;
