//! Writes a zone out, so that it can be adopted into Terraform or rebuilt.

mod terraform;
mod zone_file;

use serde::Deserialize;
use utoipa::ToSchema;
use zonedrift_model::history::{PastRecord, RecordVersion, ZoneDetails};
use zonedrift_model::{
    DnsName, ObjectId, ProviderVersion, RecordKey, RecordSet, Records, ZoneId, printable,
};

use crate::estate::{Estate, Sensitivity};
use crate::options::ExternalDns;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ExportFormat {
    /// A zone file, as in RFC 1035.
    #[default]
    Zone,
    /// `resource` blocks, with `import` blocks for what still exists.
    Terraform,
}

/// A zone as it is, or as it was.
pub struct ZoneContents {
    pub id: ZoneId,
    pub name: DnsName,
    pub details: ZoneDetails,
    pub still_exists: bool,
    pub provider_version: ProviderVersion,
    pub records: Vec<PastRecord>,
}

pub struct Export {
    pub text: String,
    /// How many record sets are only named in a comment.
    pub omitted: usize,
}

const SENSITIVE: &str = "its values are sensitive";

impl ZoneContents {
    /// `notes` become comments at the top.
    pub fn export(
        &self,
        format: ExportFormat,
        notes: &[String],
        external_dns: &ExternalDns,
    ) -> Export {
        let (mark, (body, omitted)) = match format {
            ExportFormat::Zone => (';', zone_file::write(self)),
            ExportFormat::Terraform => ('#', terraform::write(self, external_dns)),
        };
        let uncertain = self.records.iter().filter(|record| record.uncertain);
        let uncertain = uncertain.map(|record| {
            format!(
                "{} changed at about this time, and may already have had its next value.",
                record.key
            )
        });
        let left_out = omitted
            .iter()
            .map(|(key, why)| format!("Left out, since {why}: {key}"));
        let comments = notes.iter().cloned().chain(uncertain).chain(left_out);
        let head = String::from_iter(comments.map(|line| format!("{mark} {}\n", printable(&line))));
        let gap = if head.is_empty() { "" } else { "\n" };
        Export {
            text: format!("{head}{gap}{body}"),
            omitted: omitted.len(),
        }
    }
}

/// The record sets that a format cannot hold, each with the reason.
type Omitted<'a> = Vec<(&'a RecordKey, &'static str)>;

impl Estate<'_> {
    /// A live zone with these records, without the values that a state marks as sensitive.
    pub(crate) fn contents_of<'r>(
        &self,
        id: &ZoneId,
        name: DnsName,
        sets: impl Iterator<Item = &'r RecordSet>,
    ) -> ZoneContents {
        let object = ObjectId::Zone(id.clone());
        let record = |set: &RecordSet| PastRecord {
            zone: id.clone(),
            key: set.key.clone(),
            version: RecordVersion {
                concealed: self.sensitivity(&set.key.name, set.key.record_type.as_str())
                    == Sensitivity::Sensitive,
                ..set.into()
            },
            still_exists: true,
            uncertain: false,
        };
        ZoneContents {
            id: id.clone(),
            name,
            details: ZoneDetails {
                object: self.object(&object).found().cloned(),
                tags: self.tags(&object).found().cloned(),
            },
            still_exists: true,
            provider_version: self.provider_version(id, None),
            records: sets.map(record).collect(),
        }
    }
}

fn as_records(records: &[PastRecord]) -> Records {
    Records::new(
        records
            .iter()
            .map(|each| RecordSet::new(each.key.clone(), each.version.data.clone()))
            .collect(),
    )
}
