use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    DnsName, LabelSets, Labels, Provider, RecordKey, RecordType, Renewal, Subject,
    WorkingDirectory, ZoneId, digest, zone_as_text,
};

/// The kind of problem that a finding reports.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantArray,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Changed,
    Missing,
    Unmanaged,
    Conflict,
    Delegation,
    Dangling,
    CertValidation,
    CertCaa,
    CertStatus,
    CertExpiring,
    UnmanagedZone,
    UnmanagedCertificate,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantNames,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

/// Identifies one problem with one object. It does not change when the values change or the
/// resource moves to another Terraform address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct FindingId(String);

impl FindingId {
    /// `detail` distinguishes findings of the same kind and subject, such as a certificate's
    /// domains.
    pub fn new(kind: Kind, state: Option<&str>, subject: &Subject, detail: &str) -> Self {
        let identity = subject.identity();
        let pieces = [kind.into(), state.unwrap_or_default(), &identity, detail];
        Self(digest(&pieces.map(str::as_bytes)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Wraps an id that was loaded from storage.
impl From<String> for FindingId {
    fn from(id: String) -> Self {
        Self(id)
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// One problem with one record or object. This is public JSON, and is stored: fields may be added,
/// with a default, but never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub id: FindingId,
    pub kind: Kind,
    pub severity: Severity,
    /// What is wrong, in a sentence or two.
    pub message: String,
    pub address: Option<String>,
    pub state: Option<String>,
    pub provider: Provider,
    /// The zone's id, such as `Z123` or `project/name`. For a certificate, it is the zone that must
    /// be fixed, if there is one.
    #[serde(default, with = "zone_as_text::optional")]
    #[schema(value_type = Option<String>)]
    pub zone: Option<ZoneId>,
    pub zone_name: Option<DnsName>,
    pub name: Option<DnsName>,
    #[serde(rename = "type")]
    pub record_type: Option<RecordType>,
    pub set_identifier: Option<String>,
    /// The id of the one record that the finding is about, where the provider gives each value an id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_id: Option<Box<str>>,
    /// The one domain of a certificate that the finding is about.
    pub domain: Option<DnsName>,
    pub fields: Vec<FieldDiff>,
    /// For a conflict, what each owner declares.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// The configured labels of the finding's state or, if it has no state, of its zone's state.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    /// For `cert_validation`, the CNAME that is needed, unless its value is sensitive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation_record: Option<Box<ValidationRecord>>,
    /// For `unmanaged`: the zone has an exclusive list of records, which omits this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unlisted: bool,
    /// For `changed`: the resource's module cannot be read, so `ignore_changes` may cover this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignore_changes_unknown: bool,
    /// For `cert_status` and `cert_expiring`: how the certificate is renewed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renewal: Option<Renewal>,
    /// Where Terraform is run for `state`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working_directory: Option<Box<WorkingDirectory>>,
    /// The major version of the Terraform provider that the zone's states use, if advice depends on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_version: Option<u8>,
    /// Where to make the fix, if it belongs in a record other than the finding's own resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_owner: Option<Box<RecordOwner>>,
    /// The finding that this one follows from, such as that of its deleted zone. That finding is at
    /// least as severe, and has no cause of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caused_by: Option<FindingId>,
    /// The finding that takes this one's place, because the record or object is now wrong in another way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<FindingId>,
    /// For a zone or certificate that no state mentions: where it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discovered: Option<Box<Discovered>>,
}

/// A zone or certificate that was found by listing its account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Discovered {
    /// Its account or project.
    pub account: String,
    /// Its id in the cloud.
    pub id: String,
    /// For `unmanaged_zone` and `unmanaged_certificate`: the Terraform blocks that import it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hcl: Option<String>,
}

/// The state that declares a record or, if none does, the state that manages its zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RecordOwner {
    pub state: String,
    /// The record's resource, or the zone's exclusive list. Null if the state only manages the
    /// zone.
    pub address: Option<String>,
    pub working_directory: WorkingDirectory,
}

/// The CNAME that a certificate needs in order to be issued or renewed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ValidationRecord {
    pub provider: Provider,
    /// The id of the public zone that is authoritative for the name.
    #[serde(with = "zone_as_text")]
    #[schema(value_type = String)]
    pub zone: ZoneId,
    pub name: DnsName,
    pub target: DnsName,
    /// The resource that declares a CNAME of this name in that zone.
    pub declared_by: Option<String>,
}

impl Finding {
    /// Whether the findings differ, ignoring the fields that are only used for advice and the links to
    /// other findings.
    pub fn differs_from(&self, other: &Self) -> bool {
        let without_advice_fields = |finding: &Self| {
            let mut without_advice_fields = Self {
                working_directory: None,
                record_owner: None,
                renewal: None,
                provider_version: None,
                caused_by: None,
                replaced_by: None,
                ..finding.clone()
            };
            without_advice_fields
                .claims
                .iter_mut()
                .for_each(|claim| claim.working_directory = Default::default());
            without_advice_fields
                .discovered
                .iter_mut()
                .for_each(|each| each.hcl = None);
            without_advice_fields
        };
        self != other && without_advice_fields(self) != without_advice_fields(other)
    }

    /// The labels of each state that the finding belongs to. A conflict belongs to all its claimants too.
    pub fn all_labels(&self) -> impl Iterator<Item = &Labels> {
        std::iter::once(&self.labels).chain(self.claims.iter().map(|claim| &claim.labels))
    }

    pub fn label_sets(&self) -> LabelSets {
        self.all_labels().cloned().collect()
    }

    /// The record set that the finding is about, if any.
    pub fn record(&self) -> Option<(&ZoneId, RecordKey)> {
        let key = RecordKey {
            name: self.name.clone()?,
            record_type: self.record_type.clone()?,
            set_identifier: self
                .set_identifier
                .as_deref()
                .or(self.record_id.as_deref())
                .map(Box::from),
        };
        Some((self.zone.as_ref()?, key))
    }

    /// The keys and the live attributes of an `unmanaged` finding's records. Records with ids are listed in one field.
    pub fn unmanaged_records(&self) -> Vec<(RecordKey, Map<String, Value>)> {
        let Some((_, key)) = self.record() else {
            return Vec::new();
        };
        if !self.provider.has_record_ids() {
            return vec![(
                key,
                self.fields
                    .iter()
                    .map(|diff| (diff.field.clone(), diff.actual.clone()))
                    .collect(),
            )];
        }
        let with_key = |record: &Value| {
            let mut attributes = record.as_object()?.clone();
            let set_identifier = Some(attributes.remove("id")?.as_str()?.into());
            Some((
                RecordKey {
                    set_identifier,
                    ..key.clone()
                },
                attributes,
            ))
        };
        let records = self
            .fields
            .iter()
            .filter_map(|diff| diff.actual.as_array())
            .flatten();
        records.filter_map(with_key).collect()
    }

    /// What the finding is about, for a heading: `www.example.com A [blue]`.
    pub fn title(&self) -> String {
        let name = self
            .domain
            .as_ref()
            .or(self.name.as_ref())
            .map(ToString::to_string);
        let words = [
            name.or_else(|| self.address.clone())
                .or_else(|| Some(self.discovered.as_ref()?.id.clone())),
            self.record_type.as_ref().map(ToString::to_string),
            self.set_identifier.as_ref().map(|id| format!("[{id}]")),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// A sort key: most severe first, with ties broken independently of the input order.
    pub fn display_order(&self) -> impl Ord + '_ {
        let worst_first = std::cmp::Reverse(self.severity);
        (
            worst_first,
            &self.name,
            &self.record_type,
            self.kind,
            &self.address,
            &self.id,
        )
    }
}

/// One top-level Terraform attribute, with `null` on a side that lacks it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldDiff {
    pub field: String,
    pub expected: Value,
    pub actual: Value,
}

/// What one resource declares for a record that several resources declare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Claim {
    pub state: String,
    pub address: String,
    /// The fields that the owners disagree on.
    pub fields: BTreeMap<String, Value>,
    #[serde(default)]
    pub working_directory: WorkingDirectory,
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
}

/// A cosmetic difference that an equivalence rule accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Equivalence {
    pub address: String,
    pub state: String,
    /// The name of the record, zone or certificate.
    #[serde(default)]
    pub name: Option<DnsName>,
    pub field: String,
    pub rule: String,
    pub expected: Value,
    pub actual: Value,
}

/// A finding, or some of its fields, that the user has chosen to ignore.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ignored {
    #[serde(flatten)]
    pub finding: Finding,
    pub ignored_by: IgnoredBy,
    /// The rule's reason, or the line that matched.
    pub reason: String,
    /// When the rule expires. Null if it applies until it is removed.
    #[serde(default)]
    pub expires_at: Option<Timestamp>,
}

/// The mechanism that caused a finding to be ignored.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IgnoredBy {
    IgnoreChanges,
    IgnoreTags,
    Config,
    Driftignore,
    Baseline,
}
