//! Builders that checks use to assemble a finding.

use std::collections::BTreeSet;

use serde_json::Value;
use zonedrift_model::{
    Claim, Detection, Discovered, DnsName, Evidence, FieldDiff, Finding, FindingId, Kind, Need,
    ObjectId, Part, Provider, RecordKey, RecordOwner, Renewal, Severity, Subject, ValidationRecord,
    ZoneId,
};

use crate::estate::{Estate, Owner, Sensitivity};
use crate::evaluation::FaultLocation;
use crate::redact::redact_both;

/// What is wrong: the severity, message and field values of a finding.
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    pub fields: Vec<FieldDiff>,
    pub validation_record: Option<Box<ValidationRecord>>,
    pub record_owner: Option<Box<RecordOwner>>,
    pub renewal: Option<Renewal>,
    pub location: Option<FaultLocation>,
    /// The Terraform blocks that import a discovered object.
    pub import: Option<String>,
}

impl Problem {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            message: message.into(),
            fields: Vec::new(),
            validation_record: None,
            record_owner: None,
            renewal: None,
            location: None,
            import: None,
        }
    }

    /// Says where the fault is, so that a finding about that place can be named as the cause.
    pub fn located_at(self, location: FaultLocation) -> Self {
        Self {
            location: Some(location),
            ..self
        }
    }

    /// Names the state and resource in which the fix has to be made.
    pub fn fixed_by(self, owner: Option<RecordOwner>) -> Self {
        Self {
            record_owner: owner.map(Box::new),
            ..self
        }
    }

    pub fn redacted(mut self, sensitivity: Sensitivity) -> Self {
        if sensitivity == Sensitivity::Sensitive {
            self.fields.iter_mut().for_each(redact_both);
        }
        self
    }

    pub fn with_fields(self, fields: Vec<FieldDiff>) -> Self {
        Self { fields, ..self }
    }

    /// Shows one expected and actual value, for checks that do not compare a Terraform attribute.
    pub fn with_diff(
        self,
        field: &str,
        expected: impl Into<Value>,
        actual: impl Into<Value>,
    ) -> Self {
        self.with_fields(vec![FieldDiff {
            field: field.into(),
            expected: expected.into(),
            actual: actual.into(),
        }])
    }
}

/// A finding's subject and owner, and the reads that it depends on.
#[derive(Clone)]
pub struct Draft<'a> {
    kind: Kind,
    pub provider: Provider,
    pub subject: Subject,
    /// The resource that the finding is about. Its state is part of the finding's id.
    owner: Option<Owner<'a>>,
    /// A resource to show in the finding, without affecting its id or the reads that it needs.
    pub related: Option<Owner<'a>>,
    /// For a delegation, the child zone.
    zone: Option<ZoneId>,
    pub domain: Option<DnsName>,
    pub claims: Vec<Claim>,
    pub needs: BTreeSet<Need>,
    pub ignore_changes_unknown: bool,
}

impl<'a> Draft<'a> {
    pub fn for_record(kind: Kind, zone: &ZoneId, key: &RecordKey) -> Self {
        Self::in_zone(kind, Subject::Record(zone.clone(), key.clone()), zone)
    }

    pub fn for_object(kind: Kind, id: &ObjectId) -> Self {
        let subject = Subject::Object(id.clone());
        if let ObjectId::Zone(zone) = id {
            return Self::in_zone(kind, subject, zone);
        }
        Self::new(kind, subject, id.provider())
    }

    pub fn for_missing_association(zone: &ZoneId, vpc: &str) -> Self {
        Self::in_zone(
            Kind::Missing,
            Subject::VpcAssociation(zone.clone(), vpc.to_owned()),
            zone,
        )
    }

    pub fn for_delegation(name: &DnsName, child: &ZoneId) -> Self {
        Self::in_zone(Kind::Delegation, Subject::Delegation(name.clone()), child)
    }

    fn in_zone(kind: Kind, subject: Subject, zone: &ZoneId) -> Self {
        Self {
            zone: Some(zone.clone()),
            ..Self::new(kind, subject, zone.provider())
        }
    }

    fn new(kind: Kind, subject: Subject, provider: Provider) -> Self {
        Self {
            kind,
            provider,
            subject,
            owner: None,
            related: None,
            zone: None,
            domain: None,
            claims: Vec::new(),
            needs: BTreeSet::new(),
            ignore_changes_unknown: false,
        }
    }

    pub fn owned_by(self, owner: Owner<'a>) -> Self {
        Self {
            owner: Some(owner),
            ..self
        }
        .needing(Part::State(owner.state.to_owned()))
    }

    /// Whether it is about something that a state declares.
    pub fn is_declared(&self) -> bool {
        self.owner.or(self.related).is_some()
    }

    /// Adds a part that must be readable for the finding to be reported.
    pub fn needing(mut self, part: Part) -> Self {
        self.needs.insert(Need::Part(part));
        self
    }

    pub fn id(&self) -> FindingId {
        let domain = self.domain.as_ref().map_or("", DnsName::as_str);
        let detail = format!(
            "{domain} {}",
            self.owner.map_or(0, |owner| owner.duplicate_index)
        );
        FindingId::new(
            self.kind,
            self.owner.map(|owner| owner.state),
            &self.subject,
            &detail,
        )
    }

    /// Builds the finding, with sensitive values redacted.
    pub fn finish(self, estate: &Estate<'_>, mut problem: Problem) -> Detection {
        let shown_owner = self.owner.or(self.related);
        for diff in &mut problem.fields {
            estate.redact(&self.subject, self.owner, diff);
        }
        // Save memory, since a daemon may hold a hundred thousand findings.
        problem.fields.shrink_to_fit();
        // A certificate is in no zone, so its finding belongs to the zone that must be fixed.
        let zone = self
            .zone
            .as_ref()
            .or(problem.location.as_ref().map(FaultLocation::zone));
        let scope = zone.and_then(|zone| estate.zones.get(zone));
        let zone_name = scope.and_then(|scope| scope.name.clone());
        let key = match &self.subject {
            Subject::Record(_, key) => Some(key),
            _ => None,
        };
        let identifier = key.and_then(|key| key.set_identifier.as_deref());
        let has_ids = self.provider.has_record_ids();
        let finding = Finding {
            id: self.id(),
            kind: self.kind,
            severity: problem.severity,
            message: problem.message,
            address: shown_owner.map(|owner| owner.resource.address.to_string()),
            state: shown_owner.map(|owner| owner.state.to_owned()),
            provider: self.provider,
            zone: zone.cloned(),
            zone_name,
            name: estate.name_of(&self.subject),
            record_type: key.map(|key| key.record_type.clone()),
            set_identifier: identifier.filter(|_| !has_ids).map(str::to_owned),
            record_id: identifier.filter(|_| has_ids).map(Box::from),
            provider_version: zone.and_then(|zone| {
                estate.provider_version(
                    zone,
                    self.owner
                        .filter(|_| key.is_some())
                        .map(|owner| owner.state),
                )
            }),
            domain: self.domain,
            fields: problem.fields,
            claims: self.claims,
            labels: estate.labels(shown_owner.map(|owner| owner.state), self.zone.as_ref()),
            validation_record: problem.validation_record,
            unlisted: self.kind == Kind::Unmanaged
                && scope.is_some_and(|scope| !scope.exclusive_lists.is_empty()),
            ignore_changes_unknown: self.ignore_changes_unknown,
            renewal: problem.renewal,
            working_directory: shown_owner
                .map(|owner| Box::new(estate.working_directory(owner.state))),
            record_owner: problem.record_owner,
            caused_by: None,
            replaced_by: None,
            discovered: estate.discovered(&self.subject).map(|(id, sighting)| {
                Box::new(Discovered {
                    account: sighting.account.to_owned(),
                    id: id.to_string(),
                    hcl: problem.import,
                })
            }),
        };
        let declaration = estate.declaration(&self.subject, self.owner.map(|owner| owner.state));
        Detection {
            finding,
            evidence: Evidence {
                needs: self.needs.into(),
                subject: self.subject,
                declaration,
            },
        }
    }
}

/// The key for a finding about all the records of a name and type, where each has an id.
pub fn whole_set(zone: &ZoneId, key: &RecordKey) -> RecordKey {
    if zone.provider().has_record_ids() {
        key.name_and_type()
    } else {
        key.clone()
    }
}
