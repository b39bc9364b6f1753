//! The types that every other crate shares.
//!
//! A **source** is one thing that is read: a state, a zone, a region's certificates. A **snapshot**
//! is one reading of it, made of **parts** that succeed or fail on their own. The state side is
//! **expected** and the cloud side **actual**.

mod address;
mod alert;
mod audit;
mod certificate;
mod coverage;
pub mod dialect;
mod digest;
mod discovery;
mod escapes;
mod finding;
pub mod history;
mod ignore_changes;
mod inventory;
mod labels;
mod matcher;
mod name;
mod notice;
mod object;
mod outcome;
pub mod overview;
pub mod plan;
pub mod plan_effects;
mod probe;
pub mod providers;
mod reading;
mod record;
mod repair;
pub mod rule;
mod search;
mod snapshot;
mod source;
mod state;
mod text;
mod thread;
mod time;
mod tracking;
mod working_directory;
pub mod zone_as_text;
mod zone_summary;

pub use address::Address;
pub use alert::{
    Alert, Batch, Remark, Silence, Stall, TrackedTrouble, Trouble, TroubleChange, TroubleKind,
};
pub use audit::{Attribution, AttributionStatus, AuditEvent};
pub use certificate::{Certificate, Cname, FailedDomain, Renewal, SerialNumber, Validation, days};
pub use coverage::{AccountCoverage, Managed, ManagedResources, TerraformCoverage};
pub use digest::digest;
pub use discovery::{CloudListing, CloudTarget, Listable, Listed, ListedObject};
pub use escapes::Escapes;
pub use finding::{
    Claim, Discovered, Equivalence, FieldDiff, Finding, FindingId, Ignored, IgnoredBy, Kind,
    RecordOwner, Severity, ValidationRecord,
};
pub use ignore_changes::{FieldPath, IgnoreChanges};
pub use inventory::{Condition, Inventory, Observation, Ongoing, StateSettings};
pub use labels::{Label, LabelSelector, LabelSets, Labels};
pub use matcher::{AnyOf, Matcher, glob_matches};
pub use name::{DnsName, NameError};
pub use notice::Notice;
pub use object::{LiveObject, Role, Serving, Signing, Tags, Zone, ZoneSetting, ZoneStatus};
pub use outcome::{Lock, Memo, Outcome, ReadResult};
pub use probe::{Answer, Probe};
pub use providers::{
    Coordinates, IgnoredTags, ObjectId, Provider, RecordDetails, Routing, Settings, SourceKind,
    ZoneId,
};
pub use reading::{Presence, Reading};
pub use record::{Alias, RecordData, RecordKey, RecordSet, RecordType, RecordValues, Records};
pub use repair::{PastRepair, Repair, RepairOutcome, Swap, UndoFile, WriteResult};
pub use search::Search;
pub use snapshot::{Content, Snapshot};
pub use source::{ExtraReads, Module, Part, Placement, SourceId, Target, Wanted};
pub use state::{
    Declared, DeclaredHost, DeclaredObject, LONGEST_ID, ProviderVersion, Resource,
    ResourceMetadata, ServiceRecord, State, StateAnomaly,
};
pub use text::{
    counted, hcl_string, is_unprintable, listed, listed_briefly, printable, with_zone_name,
};
pub use thread::Thread;
pub use time::Time;
pub use tracking::{
    Change, Detection, Event, Evidence, LastAlert, Need, Resolution, Resolving, Status, Subject,
    Tracked,
};
pub use working_directory::{Tool, WorkingDirectory};
pub use zone_summary::{PlacedZone, ZoneSummary};

/// An interned value. Most records are identical in the state and the cloud, so they are stored
/// once.
pub type Shared<T> = internment::ArcIntern<T>;
