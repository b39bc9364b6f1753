//! Guards against deleting unmanaged records that something outside the watched states may need.

use std::sync::Arc;

use zonedrift_model::dialect::HostFacts;
use zonedrift_model::{
    Detection, DnsName, Kind, RecordKey, ServiceRecord, Severity, Subject, ZoneId,
};

use super::Refusal;
use crate::estate::Estate;
use crate::evaluation::Evaluation;
use crate::lookup::hosts;

/// Whether to refuse risky deletions.
#[derive(Clone, Copy, PartialEq)]
pub enum Deletions {
    /// Refuse a record that a delegation, a certificate or an alias may need.
    Careful,
    Forced,
}

impl Estate<'_> {
    pub(super) fn risk_of_deleting(
        &self,
        evaluation: &Evaluation,
        zone: &ZoneId,
        key: &RecordKey,
    ) -> Option<Refusal> {
        if key.is("NS") {
            // A warning means that some of the servers still answer.
            let subject = Subject::Record(zone.clone(), key.clone());
            let dangles = |Detection { finding, evidence }: &Detection| {
                (finding.kind, finding.severity) == (Kind::Dangling, Severity::Critical)
                    && evidence.subject == subject
            };
            return (!evaluation.detections.iter().any(|each| dangles(each)))
                .then_some(Refusal::LiveDelegation);
        }
        let records = self.records(zone).found()?;
        let id = zone.record_import_id(key);
        if records.iter().any(|set| {
            set.data
                .target_resource()
                .is_some_and(|target| target.eq_ignore_ascii_case(&id))
        }) {
            return Some(Refusal::AliasTarget);
        }
        // A missing record with an id is never restored along with the deletion.
        let is_missing = |each: &Arc<Detection>| {
            each.finding.kind == Kind::Missing
                && each
                    .finding
                    .record()
                    .is_some_and(|(own, missing)| own == zone && missing.name_and_type() == *key)
        };
        if zone.provider().has_record_ids() && evaluation.detections.iter().any(is_missing) {
            return Some(Refusal::OnlyAnswer);
        }
        let targets = records.of_type(key).flat_map(|set| hosts(zone, set));
        let is_asked_for = self
            .service_records
            .contains(&ServiceRecord::Cname(key.name.clone()));
        let looks_like_validation_record =
            is_asked_for || looks_like_validation_record(&key.name, targets);
        (key.is("CNAME") && looks_like_validation_record).then_some(Refusal::ValidationRecord)
    }
}

/// Whether a CNAME looks like one that an authority asks for. The certificate may be in any account.
pub fn looks_like_validation_record(
    name: &DnsName,
    mut targets: impl Iterator<Item = DnsName>,
) -> bool {
    let label = name.split_first().map_or("", |(label, _)| label);
    let is_token =
        |text: &str| text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    label.starts_with("_acme-challenge")
        || label.strip_prefix('_').is_some_and(is_token)
        || targets.any(|target| HostFacts::of(&target).proves_control)
}
