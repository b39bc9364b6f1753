//! `changed` and `missing`, for zones, health checks, certificates and authorizations.

use zonedrift_model::settings::Settings;
use zonedrift_model::{DeclaredObject, Kind, LiveObject, Need, ObjectId, Part, Severity, Subject};

use super::{Pass, vpc};
use crate::compare::Fields;
use crate::draft::{Draft, Problem};
use crate::estate::{Owned, Seen};

pub fn check(pass: &mut Pass<'_>) {
    for (&id, claims) in &pass.estate.objects {
        for claim in claims {
            match pass.estate.object(id) {
                Seen::Gone => {
                    let message =
                        format!("The {} is in the state, but no longer exists.", id.noun());
                    let draft = draft(Kind::Missing, claim).needing(Part::Object(id.clone()));
                    pass.raise(draft, Problem::new(Severity::Critical, message));
                }
                live => changed(pass, claim, live.found()),
            }
        }
    }
}

/// Details and tags are separate reads, and whichever succeeded is compared.
fn changed(pass: &mut Pass<'_>, claim: &Owned<'_, DeclaredObject>, live: Option<&LiveObject>) {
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
        .map(|own| pass.estate.tags(id).found().unwrap_or(own));
    let fields = |own: &Settings, other, tags| {
        Fields::of_object(id.provider(), &own.limited_to_what_is_in(other), tags)
    };
    let mut expected = fields(settings, live_settings, tags.as_ref());
    let mut actual = fields(live_settings, settings, live_tags);
    let mut draft = draft(Kind::Changed, claim);

    match (id, settings, live_settings) {
        (ObjectId::Zone(zone), Settings::Route53Zone(declared), Settings::Route53Zone(live)) => {
            let attached =
                vpc::attached_beyond_associations(pass.estate, zone, &declared.vpc, &live.vpc);
            if attached.iter().any(|vpc| !declared.vpc.contains(vpc)) {
                draft.needs.insert(Need::AllStates);
            }
            actual.set("vpc", &attached);
        }
        (ObjectId::AcmCertificate(_), ..) => {
            // Nothing is said of a certificate that cannot be read, even of its tags.
            draft = draft.needing(Part::Object(id.clone()));
        }
        _ => {}
    }

    for field in unrecorded {
        expected.remove(field);
        actual.remove(field);
    }

    let differences = pass.differences(claim.owner, &draft.subject, &expected, &actual);
    for diff in &differences {
        let part = if diff.field == "tags" {
            Part::Tags
        } else {
            Part::Object
        };
        draft = draft.needing(part(id.clone()));
    }
    pass.raise_changed(draft, claim.owner, differences);
}

fn draft<'a>(kind: Kind, claim: &Owned<'a, DeclaredObject>) -> Draft<'a> {
    Draft::new(kind, Subject::Object(claim.value.id.clone())).owned_by(claim.owner)
}
