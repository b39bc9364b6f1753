//! Builds the compare-and-swap that restores or deletes one record set.

use zonedrift_model::{
    FieldDiff, Finding, Kind, Reading, RecordData, RecordKey, RecordSet, Records, SourceId, Swap,
    ZoneId,
};

use super::{Locks, Refusal};
use crate::compare::{Fields, records_agree};
use crate::estate::{Estate, Sensitivity, ZoneScope};
use crate::options::Options;
use crate::redact::redact_both;

impl Estate<'_> {
    /// The swap that fixes `finding`. `ignored` holds the ignored findings of the same record.
    pub(super) fn swap(
        &self,
        finding: &Finding,
        (zone, key): (&ZoneId, &RecordKey),
        ignored: &[&Finding],
        options: &Options,
        locks: Locks,
    ) -> Result<Swap, Refusal> {
        let claims = self.claims(zone, key);
        let differ = |a, b| !records_agree(zone.provider(), key, [a, b], &options.rules);
        let omitted = |scope: &ZoneScope<'_>| !scope.lists_omitting(key, &claims).is_empty();
        if claims
            .windows(2)
            .any(|pair| differ(pair[0].value, pair[1].value))
            || !claims.is_empty() && self.zones.get(zone).is_some_and(omitted)
        {
            return Err(Refusal::Conflict);
        }
        if !matches!(
            finding.kind,
            Kind::Changed | Kind::Missing | Kind::Unmanaged
        ) {
            return Err(Refusal::NotARecord);
        }
        let records = self.records(zone).found().ok_or(Refusal::ZoneGone)?;
        if changes_identity(finding) {
            return Err(Refusal::Identity);
        }
        let live = records.get(key);
        let declared = claims.first().map(|claim| claim.value);
        if is_apex(zone, key, records) {
            return Err(Refusal::Apex);
        }
        if live.is_some_and(|set| is_unwritable(zone, set)) {
            return Err(Refusal::Foreign);
        }
        let is_locked = |state: &&str| {
            self.inventory
                .get(&SourceId::state(state))
                .is_some_and(|each| each.condition.lock.is_some())
        };
        if let Some(state) = self
            .states_affecting_record(zone, key, locks)
            .into_iter()
            .find(is_locked)
        {
            return Err(Refusal::Locked(state.to_owned()));
        }
        let before = live.map(|set| set.data.clone());
        let after = match (declared, &before) {
            (Some(declared), Some(live)) => Some(
                keeping_ignored_fields(declared, live, finding, ignored).ok_or(Refusal::Ignored)?,
            ),
            (Some(_), None) if !ignored.is_empty() => return Err(Refusal::Ignored),
            (declared, _) => declared.cloned(),
        };
        let is_gone = |id: &&String| {
            zone.health_check(id)
                .is_some_and(|check| matches!(self.object(&check), Reading::Gone))
        };
        if let Some(id) = after
            .as_ref()
            .and_then(|data| data.health_check_id.as_deref())
            .filter(is_gone)
        {
            return Err(Refusal::HealthCheckGone(id.clone()));
        }
        let sensitive = self.sensitivity(&key.name, key.record_type.as_str())
            == Sensitivity::Sensitive
            || claims
                .iter()
                .any(|claim| !claim.owner.resource.metadata.sensitive.is_empty());
        Ok(Swap {
            finding: finding.id.clone(),
            key: key.clone(),
            before,
            after,
            sensitive,
        })
    }
}

/// Whether a record with an id is gone, or has another id, name or type than its state says.
pub fn changes_identity(finding: &Finding) -> bool {
    let is_identity = |diff: &FieldDiff| matches!(diff.field.as_str(), "id" | "name" | "type");
    finding.provider.has_record_ids()
        && (finding.kind == Kind::Missing || finding.fields.iter().any(is_identity))
}

pub fn is_apex(zone: &ZoneId, key: &RecordKey, records: &Records) -> bool {
    let lists_own_records = zone.provider().dialect().zones.lists_own_records;
    key.is("SOA")
        || key.is("NS") && lists_own_records && records.apex().is_none_or(|apex| *apex == key.name)
}

/// Whether another service owns the set, or its type or its routing policy is one that is not supported.
pub fn is_unwritable(zone: &ZoneId, set: &RecordSet) -> bool {
    let has_unknown_policy = set.key.set_identifier.is_some()
        && set.data.routing.is_none()
        && !zone.provider().has_record_ids();
    set.is_owned_by_service()
        || has_unknown_policy
        || zone.record_resource(&set.key, None).is_none()
}

/// The declared data, with ignored fields keeping their live values. `None` if those cannot be
/// separated from the fields to restore.
fn keeping_ignored_fields(
    declared: &RecordData,
    live: &RecordData,
    finding: &Finding,
    ignored: &[&Finding],
) -> Option<RecordData> {
    let mut merged = declared.clone();
    for FieldDiff { field, .. } in ignored.iter().flat_map(|each| &each.fields) {
        let is_inseparable = finding.provider.has_record_ids()
            || declared.is_alias() != live.is_alias()
            || finding.fields.iter().any(|diff| diff.field == *field)
            || declared.values.is_empty() != live.values.is_empty();
        match field.as_str() {
            _ if is_inseparable => return None,
            "ttl" => merged.ttl = live.ttl,
            "tags" => merged
                .details
                .as_mut()?
                .copy_tags_of(live.details.as_ref()?),
            values
                if values == "record"
                    || values == finding.provider.dialect().records.values_field =>
            {
                merged.values.clone_from(&live.values);
            }
            "alias" => merged.alias.clone_from(&live.alias),
            "health_check_id" => merged.health_check_id.clone_from(&live.health_check_id),
            policy if policy.ends_with("routing_policy") => {
                merged.routing.clone_from(&live.routing);
            }
            _ => return None,
        }
    }
    Some(merged)
}

/// What a swap changes, with what is live as `expected` and what it writes as `actual`.
pub fn changed_fields(zone: &ZoneId, swap: &Swap) -> Vec<FieldDiff> {
    let [before, after] = match (&swap.before, &swap.after) {
        (Some(before), Some(after)) => {
            Fields::of_records(zone.provider(), [(&swap.key, before), (&swap.key, after)])
        }
        (before, after) => [before, after].map(|data| {
            Fields::of_record(
                zone.provider(),
                &swap.key,
                data.as_ref().unwrap_or(&RecordData::default()),
            )
        }),
    };
    let diff = |field: &str| {
        let [expected, actual] = [&before, &after].map(|side| side.get(field).clone());
        FieldDiff {
            field: field.to_owned(),
            expected,
            actual,
        }
    };
    let mut changed = Vec::from_iter(before.differing(&after).map(diff));
    if swap.sensitive {
        changed.iter_mut().for_each(redact_both);
    }
    changed
}
