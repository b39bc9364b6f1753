//! `changed` and `missing`, for zones, health checks, certificates and authorizations.

use zonedrift_model::dialect::ObjectKind;
use zonedrift_model::{
    DeclaredObject, Kind, LiveObject, Need, ObjectId, Part, Reading, Settings, Severity,
};

use super::checker::Checker;
use super::draft::{Draft, Problem};
use super::vpc;
use crate::compare::Fields;
use crate::estate::Claimed;

pub fn check(checker: &mut Checker<'_>) {
    for (&id, claims) in &checker.estate.objects {
        for claim in claims {
            match checker.estate.object(id) {
                Reading::Gone => {
                    let message =
                        format!("The {} is in the state, but no longer exists.", id.kind());
                    let draft = draft(Kind::Missing, claim).needing(Part::Object(id.clone()));
                    checker.report(draft, Problem::new(Severity::Critical, message));
                }
                live => changed(checker, claim, live.found()),
            }
        }
    }
}

/// Details and tags are separate reads, and whichever succeeded is compared.
fn changed(
    checker: &mut Checker<'_>,
    claim: &Claimed<'_, DeclaredObject>,
    live: Option<&LiveObject>,
) {
    let DeclaredObject {
        id,
        settings,
        tags,
        unrecorded,
        ..
    } = claim.value;
    let live_settings = live.map_or(settings, |live| &live.settings);
    let live_tags = tags
        .as_ref()
        .map(|own| checker.estate.tags(id).found().unwrap_or(own));
    let fields = |own: &Settings, other, tags| {
        Fields::of_object(id.provider(), &own.without_fields_unset_in(other), tags)
    };
    let mut expected = fields(settings, live_settings, tags.as_ref());
    let mut actual = fields(live_settings, settings, live_tags);
    let mut draft = draft(Kind::Changed, claim);

    if let (ObjectId::Zone(zone), Some(declared), Some(live)) =
        (id, settings.vpcs(), live_settings.vpcs())
    {
        let attached = vpc::attached_without_association(checker.estate, zone, declared, live);
        if attached.iter().any(|vpc| !declared.contains(vpc)) {
            draft.needs.insert(Need::AllStates);
        }
        actual.set("vpc", &attached);
    }
    if id.kind() == ObjectKind::Certificate {
        // Report nothing for an unreadable certificate, even if its tags were read.
        draft = draft.needing(Part::Object(id.clone()));
    }
    for field in unrecorded {
        expected.remove(field);
        actual.remove(field);
    }

    let differences = checker.differences(claim.owner, &draft.subject, &expected, &actual);
    for diff in &differences {
        let part = if tags.is_some() && diff.field == id.provider().dialect().attributes.tags.field
        {
            Part::Tags
        } else {
            Part::Object
        };
        draft = draft.needing(part(id.clone()));
    }
    checker.report_changed(draft, claim.owner, differences);
}

fn draft<'a>(kind: Kind, claim: &Claimed<'a, DeclaredObject>) -> Draft<'a> {
    Draft::for_object(kind, &claim.value.id).owned_by(claim.owner)
}
