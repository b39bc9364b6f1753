//! `unmanaged_zone` and `unmanaged_certificate`: what a listing has, and no state mentions.

use zonedrift_model::{Kind, Need, ObjectId, Part, Role, Severity, Subject, ZoneId};

use super::{Checker, Draft, Problem};
use crate::estate::ZoneScope;
use crate::export::ExportFormat;
use crate::hcl::resources::NewResource;

/// A finding is stored with each of its events and sent in alerts, so it imports only so many records.
const MAX_IMPORTED_RECORDS: usize = 100;

pub fn check_zone(checker: &mut Checker<'_>, zone: &ZoneId, scope: &ZoneScope<'_>) {
    let (estate, id) = (checker.estate, ObjectId::Zone(zone.clone()));
    if !scope.is_discovered() || estate.is_mentioned(&id) {
        return;
    }
    let Some((details, records)) = estate.zone(zone).found().zip(estate.records(zone).found())
    else {
        return;
    };
    let is_large = records.iter().len() > MAX_IMPORTED_RECORDS;
    let notes = is_large.then(|| format!("It has too many records to show. `zonedrift export-zone {zone} --discover --format terraform` imports them too."));
    let contents = estate.contents_of(
        zone,
        details.name.clone(),
        records
            .iter()
            .filter(|_| !is_large && !details.owned_by_service),
    );
    let export = contents.export(
        ExportFormat::Terraform,
        notes.as_slice(),
        &checker.options.external_dns,
    );

    let mut draft = draft(Kind::UnmanagedZone, &id).needing(Part::Records(zone.clone()));
    draft.needs.extend(estate.needs_to_rule_out_other_ids(zone));
    let visibility = if details.private { "private" } else { "public" };
    let problem = Problem::new(
        Severity::Warning,
        format!("No state mentions this {visibility} zone."),
    );
    checker.report(
        draft,
        Problem {
            import: Some(export.text),
            ..problem
        },
    );
}

pub fn check_certificates(checker: &mut Checker<'_>) {
    let estate = checker.estate;
    for id in estate.discovered_certificates() {
        let is_ours = estate
            .discovered(&Subject::Object(id.clone()))
            .is_some_and(|(_, sighting)| !sighting.owned_by_service);
        let Some(object) = estate.object(id).found().filter(|_| is_ours) else {
            continue;
        };
        let Role::Certificate(live) = &object.role else {
            continue;
        };
        let problem = match live.in_use {
            Some(false) => Problem::new(
                Severity::Info,
                "No state manages this certificate, and nothing uses it.",
            ),
            _ => Problem::new(Severity::Warning, "No state manages this certificate."),
        };
        let import = NewResource::object(id, object, estate.tags(id).found(), None)
            .imported(&id.resource_id());
        checker.report(
            draft(Kind::UnmanagedCertificate, id),
            Problem {
                import: Some(import),
                ..problem
            },
        );
    }
}

fn draft(kind: Kind, id: &ObjectId) -> Draft<'static> {
    let mut draft = Draft::for_object(kind, id).needing(Part::Object(id.clone()));
    draft.needs.insert(Need::AllStates);
    // An import without the tags would delete them.
    if id.provider().dialect().attributes.tags.is_read_separately {
        draft = draft.needing(Part::Tags(id.clone()));
    }
    draft
}
