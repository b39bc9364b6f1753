//! Compares the live records of two zones, for the check before a cutover.

use std::collections::BTreeMap;

use serde::Serialize;
use zonedrift_model::{
    DnsName, FieldDiff, Listable, Part, Reading, RecordData, RecordKey, RecordSet, Records, Target,
    ZoneId, listed, listed_briefly, zone_as_text,
};

use crate::checks::whole_set;
use crate::compare::{Fields, compare};
use crate::estate::{Estate, ZoneScope};
use crate::export::ZoneContents;
use crate::options::Options;
use crate::redact::redact_both;
use crate::rules::RuleSet;

/// This is public JSON: fields may be added, but never changed.
#[derive(Debug, Serialize)]
pub struct ZoneComparison {
    pub a: ComparedZone,
    pub b: ComparedZone,
    /// How many record sets mean the same in both.
    pub same: usize,
    pub differences: Vec<ZoneDifference>,
}

#[derive(Debug, Serialize)]
pub struct ComparedZone {
    #[serde(with = "zone_as_text")]
    pub id: ZoneId,
    pub name: DnsName,
}

#[derive(Debug, Serialize)]
pub struct ZoneDifference {
    pub kind: DifferenceKind,
    /// With its name in A, unless it is only in B.
    #[serde(flatten)]
    pub key: RecordKey,
    /// `expected` is the value in A, and `actual` the one in B.
    pub fields: Vec<FieldDiff>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    #[strum(to_string = "only in A")]
    OnlyInA,
    #[strum(to_string = "only in B")]
    OnlyInB,
    #[strum(to_string = "differs")]
    Differs,
}

#[derive(Debug, thiserror::Error)]
pub enum ZoneError {
    #[error("no state manages a zone {0}, or has a record in it; the watched zones are {zones}", zones = listed_briefly(.1))]
    NotWatched(String, Vec<String>),
    #[error("no watched zone is called {0}. {1}")]
    MaybeOff(String, String),
    #[error("several zones are called {0}; give one of the ids {ids}", ids = listed(.1))]
    Ambiguous(String, Vec<String>),
    #[error("both arguments are the zone {0}; give two zones")]
    Same(ZoneId),
    #[error("the zone {0} no longer exists")]
    Gone(ZoneId),
    #[error("the zone {0} cannot be read")]
    Unreadable(ZoneId),
}

impl<'a> Estate<'a> {
    /// What to read in order to compare or export zones, each given by its id or its name.
    pub fn targets_of_zones(&self, zones: &[&str], options: &Options) -> Vec<Target> {
        let matching = Vec::from_iter(zones.iter().map(|given| self.zones_called(given)));
        let may_be_unnamed = matching.iter().any(Vec::is_empty);
        let is_wanted = |part: &Part| match part {
            Part::Records(zone) => {
                matching.iter().flatten().any(|id| *id == zone)
                    || may_be_unnamed
                        && self
                            .zones
                            .get(zone)
                            .is_some_and(|scope| scope.name.is_none())
            }
            Part::CloudListing(listing) => {
                may_be_unnamed
                    && matches!(
                        listing.of,
                        Listable::Accounts | Listable::Organization | Listable::Zones
                    )
            }
            _ => false,
        };
        let mut targets = self.targets(options);
        targets.retain(|target| target.wanted.iter().any(|wanted| is_wanted(&wanted.part)));
        targets
    }

    /// Names are compared relative to each zone's own. The SOA and the apex NS always differ, and
    /// are left out.
    pub fn compare_zones(
        &self,
        zones: [&str; 2],
        rules: &RuleSet,
    ) -> Result<ZoneComparison, ZoneError> {
        let (a, records_a) = self.listed_zone(zones[0])?;
        let (b, records_b) = self.listed_zone(zones[1])?;
        if a.id == b.id {
            return Err(ZoneError::Same(a.id));
        }
        let (records_a, records_b) = (&whole_sets(&a.id, records_a), &whole_sets(&b.id, records_b));
        let mut pairs: BTreeMap<_, [Option<&RecordSet>; 2]> = BTreeMap::new();
        for (side, (zone, records)) in [(&a, records_a), (&b, records_b)].into_iter().enumerate() {
            for set in records.iter() {
                let RecordKey {
                    name,
                    record_type,
                    set_identifier,
                } = &set.key;
                if !(set.key.is("SOA") || set.key.is("NS") && *name == zone.name) {
                    let relative = name.as_str().strip_suffix(zone.name.as_str());
                    pairs
                        .entry((
                            relative.unwrap_or(name.as_str()),
                            record_type,
                            set_identifier,
                        ))
                        .or_default()[side] = Some(set);
                }
            }
        }
        let differences = pairs
            .values()
            .filter_map(|sets| self.difference([&a.id, &b.id], *sets, rules));
        let differences = Vec::from_iter(differences);
        Ok(ZoneComparison {
            same: pairs.len() - differences.len(),
            differences,
            a,
            b,
        })
    }

    /// A live zone, given by its id or its name.
    pub fn zone_contents(&self, given: &str) -> Result<ZoneContents, ZoneError> {
        let (zone, records) = self.listed_zone(given)?;
        Ok(self.contents_of(&zone.id, zone.name, records.iter()))
    }

    fn difference(
        &self,
        [a, b]: [&ZoneId; 2],
        sets: [Option<&RecordSet>; 2],
        rules: &RuleSet,
    ) -> Option<ZoneDifference> {
        let (kind, key, mut fields) = match sets {
            [Some(in_a), Some(in_b)] => {
                let fields = |data| Fields::of_record_set(a.provider(), &in_a.key, data);
                let moved = as_if_moved(&in_b.data, b, a);
                let comparison = compare(&fields(&in_a.data), &fields(&moved), rules);
                (DifferenceKind::Differs, &in_a.key, comparison.differences)
            }
            [Some(set), None] => (
                DifferenceKind::OnlyInA,
                &set.key,
                Fields::of_record_set(a.provider(), &set.key, &set.data).all_missing(),
            ),
            [None, Some(set)] => (
                DifferenceKind::OnlyInB,
                &set.key,
                Fields::of_record_set(b.provider(), &set.key, &set.data).all_unexpected(),
            ),
            [None, None] => return None,
        };
        for diff in &mut fields {
            let is_sensitive = |(zone, set): (&ZoneId, Option<&RecordSet>)| {
                set.is_some_and(|set| {
                    self.must_redact(&set.key, &self.claims(zone, &set.key), &diff.field)
                })
            };
            if [a, b].into_iter().zip(sets).any(is_sensitive) {
                redact_both(diff);
            }
        }
        (kind != DifferenceKind::Differs || !fields.is_empty()).then(|| ZoneDifference {
            kind,
            key: key.clone(),
            fields,
        })
    }

    fn zones_called(&self, given: &str) -> Vec<&'a ZoneId> {
        let (id, name) = (ZoneId::parse(given), given.parse::<DnsName>().ok());
        let id = id.as_ref().map(|id| self.canonical_id(id));
        let matching = self
            .zones
            .iter()
            .filter(|(own, scope)| Some(**own) == id || name.is_some() && scope.name == name);
        matching.map(|(id, _)| *id).collect()
    }

    fn listed_zone(&self, given: &str) -> Result<(ComparedZone, &'a Records), ZoneError> {
        let with_name = |(id, scope): (&&ZoneId, &ZoneScope<'_>)| match &scope.name {
            Some(name) => format!("{id} ({name})"),
            None => id.to_string(),
        };
        let id = match self.zones_called(given)[..] {
            [id] => id.clone(),
            [] if let Some(note) = self.providers_off().next() => {
                return Err(ZoneError::MaybeOff(given.into(), note));
            }
            [] => {
                return Err(ZoneError::NotWatched(
                    given.into(),
                    self.zones.iter().map(with_name).collect(),
                ));
            }
            ref several => {
                return Err(ZoneError::Ambiguous(
                    given.into(),
                    several.iter().map(ToString::to_string).collect(),
                ));
            }
        };
        match (
            self.records(&id),
            self.zones.get(&id).and_then(|scope| scope.name.clone()),
        ) {
            (Reading::Found(records), Some(name)) => Ok((ComparedZone { id, name }, records)),
            (Reading::Gone, _) => Err(ZoneError::Gone(id)),
            _ => Err(ZoneError::Unreadable(id)),
        }
    }
}

/// Joins the records that have ids into sets, and drops the sets that are empty.
fn whole_sets(zone: &ZoneId, records: &Records) -> Records {
    let mut sets: Vec<RecordSet> = Vec::new();
    for set in records.iter().filter(|set| !set.data.is_empty_set()) {
        let key = whole_set(zone, &set.key);
        match sets.last_mut().filter(|last| last.key == key) {
            Some(last) => {
                last.data.values = [&last.data.values[..], &set.data.values].concat().into();
            }
            None => sets.push(RecordSet { key, ..set.clone() }),
        }
    }
    Records::new(sets)
}

/// A record's data as it would be written in another zone, which may be at another provider.
fn as_if_moved(data: &RecordData, from: &ZoneId, to: &ZoneId) -> RecordData {
    let mut data = data.clone();
    for value in &mut data.values {
        *value = from
            .provider()
            .escapes()
            .convert(value, to.provider().escapes())
            .into();
    }
    // An alias to a record in the same zone names that zone by its id.
    if let Some(alias) = data
        .alias
        .as_mut()
        .filter(|alias| alias.zone_id == from.to_string())
    {
        alias.zone_id = to.to_string();
    }
    data
}
