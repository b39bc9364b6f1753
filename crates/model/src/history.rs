//! What zones held in the past, and how they changed.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::overview::Declarer;
use crate::{
    Attribution, Content, DnsName, LiveObject, ObjectId, Part, RecordData, RecordKey, RecordSet,
    Role, Tags, ZoneId,
};

/// A zone that is or was watched.
#[derive(Clone, Debug)]
pub struct ZoneHistory {
    pub id: ZoneId,
    pub name: DnsName,
    pub details: ZoneDetails,
    /// Nothing is known of the time before this.
    pub since: Timestamp,
    /// When its records were last read, if they cannot be read now or it is no longer watched.
    pub until: Option<Timestamp>,
    pub is_watched: bool,
    /// When it was first seen to be gone.
    pub deleted_at: Option<Timestamp>,
}

impl ZoneHistory {
    /// Whether the history says what the zone held at that time.
    pub fn covers(&self, at: Timestamp) -> bool {
        self.since <= at
            && (self.deleted_at.is_some() || self.until.is_none_or(|until| at <= until))
    }
}

/// A zone's settings and tags as they were last read. This is stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ZoneDetails {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<LiveObject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
}

impl ZoneDetails {
    /// `None` if they were never read.
    pub fn is_private(&self) -> Option<bool> {
        Some(matches!(&self.object.as_ref()?.role, Role::Zone(zone) if zone.private))
    }

    /// What they hold of this part of a read of `zone`.
    pub fn content_of(&self, zone: &ZoneId, part: &Part) -> Option<Content> {
        match part {
            Part::Object(ObjectId::Zone(id)) if id == zone => {
                self.object.clone().map(Content::from)
            }
            Part::Tags(ObjectId::Zone(id)) if id == zone => self.tags.clone().map(Content::Tags),
            _ => None,
        }
    }
}

/// What a record set held. This is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordVersion {
    #[serde(flatten)]
    pub data: RecordData,
    /// A state marks its values as sensitive, so `data` lacks them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub concealed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_traffic_policy: bool,
}

impl From<&RecordSet> for RecordVersion {
    fn from(set: &RecordSet) -> Self {
        Self {
            data: set.data.clone(),
            concealed: false,
            from_traffic_policy: set.from_traffic_policy,
        }
    }
}

/// A record set as it was at some time.
#[derive(Clone, Debug, PartialEq)]
pub struct PastRecord {
    pub zone: ZoneId,
    pub key: RecordKey,
    pub version: RecordVersion,
    /// The latest read of its zone has a set with this key.
    pub still_exists: bool,
    /// The time lies between two reads that differ, so it may already have had its next value.
    pub uncertain: bool,
}

/// One difference between two reads of a zone.
#[derive(Clone, Debug)]
pub struct RecordChange {
    pub id: i64,
    pub zone: ZoneId,
    pub key: RecordKey,
    pub before: Option<RecordVersion>,
    pub after: Option<RecordVersion>,
    /// When the last read that showed `before` began.
    pub not_before: Timestamp,
    /// When the first read that showed `after` ended.
    pub seen_at: Timestamp,
    /// More than one if several changes were merged.
    pub changes: i32,
    /// The resource whose declaration changed to the same value at about the same time.
    pub changed_with: Option<Declarer>,
    pub attribution: Option<Attribution>,
    /// Its provider has a queue of events, and none has announced it.
    pub unannounced: bool,
}

impl RecordSet {
    /// The host names that it points at.
    pub fn targets(&self, zone: &ZoneId) -> BTreeSet<DnsName> {
        let position = match self.key.record_type.as_str() {
            "ALIAS" | "CNAME" | "DNAME" | "NS" | "PTR" => Some(0),
            "HTTPS" | "MX" | "SVCB" => Some(1),
            "SRV" => Some(3),
            _ => None,
        };
        let hosts = self
            .all_values()
            .filter_map(|value| value.split_whitespace().nth(position?));
        let alias = self.data.alias.iter().map(|alias| alias.name.as_str());
        let names = hosts
            .chain(alias)
            .filter_map(|host| DnsName::parse(host, zone.provider().escapes()).ok());
        names.filter(|name| !name.is_root()).collect()
    }
}
