//! An estate made ready to serve: its times fixed, its hosted zones indexed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use crate::Estate;
use crate::estate::{id_of, items};
use crate::record_id::{RecordId, SortKey};
use crate::times::resolve_times;

pub(crate) struct Catalog {
    /// Anything but its faults must be changed through [`Catalog::edit`].
    pub estate: Estate,
    pub edited_at: Timestamp,
    zones: BTreeMap<String, ZoneIndex>,
}

/// Positions in the estate's lists, so that a page costs the same in a zone of any size.
struct ZoneIndex {
    position: usize,
    records: BTreeMap<SortKey, usize>,
}

impl ZoneIndex {
    fn new(position: usize, zone: &Value) -> Self {
        let keys = items(&zone["RecordSets"])
            .iter()
            .map(|set| RecordId::of(set).sort_key());
        Self {
            position,
            records: keys.zip(0..).collect(),
        }
    }
}

impl Catalog {
    pub fn new(mut estate: Estate) -> Self {
        // Fixed once, or a certificate would seem to change between any two reads.
        let now = Timestamp::now();
        [
            &mut estate.acm,
            &mut estate.compute_ssl,
            &mut estate.certificate_manager,
        ]
        .into_iter()
        .flatten()
        .for_each(|certificate| resolve_times(certificate, now));

        let zones = estate
            .route53
            .iter()
            .enumerate()
            .map(|(position, zone)| (id_of(zone).to_owned(), ZoneIndex::new(position, zone)));
        Self {
            zones: zones.collect(),
            edited_at: now,
            estate,
        }
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Estate)) {
        change(&mut self.estate);
        *self = Self::new(std::mem::take(&mut self.estate));
    }

    pub fn upsert_record(&mut self, zone_id: &str, record: Value) {
        self.estate.upsert_record(zone_id, record);
        if let Some(index) = self.zones.get_mut(zone_id) {
            *index = ZoneIndex::new(index.position, &self.estate.route53[index.position]);
        }
    }

    pub fn zone(&self, id: &str) -> Option<&Value> {
        self.estate.route53.get(self.zones.get(id)?.position)
    }

    /// A hosted zone's record sets in listing order, from `start` on.
    pub fn records_from(&self, id: &str, start: SortKey) -> Option<impl Iterator<Item = &Value>> {
        let records = items(&self.zone(id)?["RecordSets"]);
        let positions = self.zones.get(id)?.records.range(start..);
        Some(positions.filter_map(|(_, &position)| records.get(position)))
    }
}
