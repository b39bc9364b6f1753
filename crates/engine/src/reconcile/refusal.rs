//! The reasons for not reconciling a finding.

use zonedrift_model::RecordKey;

/// Why a finding cannot be reconciled.
#[derive(Clone, Debug, PartialEq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error("only records that are changed, missing or unmanaged are reconciled")]
    NotARecord,
    #[error("{0} is locked, so a Terraform run may be changing the record")]
    Locked(String),
    #[error("its owners disagree on what it should be; keep one of them")]
    Conflict,
    #[error("restoring it would change something that is ignored")]
    Ignored,
    #[error("its module cannot be read, so ignore_changes may cover the change")]
    UnknownIgnoreChanges,
    #[error(
        "it would name the health check {0}, which no longer exists; `terraform apply` creates both"
    )]
    HealthCheckGone(String),
    #[error("the cloud would reject it beside {sibling}, which stays and has {clash}")]
    Sibling {
        sibling: RecordKey,
        clash: &'static str,
    },
    #[error(
        "it delegates a name that may be in use, and every record below that would stop resolving; if you mean it, add --force"
    )]
    LiveDelegation,
    #[error("a certificate may need it in order to renew; if you mean it, add --force")]
    ValidationRecord,
    #[error("an alias points at it, and would be emptied; if you mean it, add --force")]
    AliasTarget,
    #[error(
        "a declared record of its name and type is missing, and this one answers in its place; apply that first, or add --force"
    )]
    OnlyAnswer,
    #[error("a zone's own NS and SOA records are never written")]
    Apex,
    #[error("its zone no longer exists; `terraform apply` creates both")]
    ZoneGone,
    #[error(
        "another service owns it, or it has a type or a routing policy that zonedrift cannot write back"
    )]
    Foreign,
    #[error("{0} is in its place; delete that with it")]
    Displaced(RecordKey),
    #[error(
        "its replacement cannot be written, so deleting it would leave the name without a record"
    )]
    Irreplaceable,
    #[error(
        "Terraform knows the record by its id, name and type, so only an apply can give those back"
    )]
    Identity,
}
