//! A private zone's VPCs, which its own blocks and any state's associations may both attach.

use zonedrift_model::{ObjectId, Part, Reading, Severity, ZoneId};

use super::draft::{Draft, Problem};
use super::pass::Pass;
use crate::estate::Estate;

/// `missing`, for an association whose zone is in scope and whose VPC is not attached.
pub fn check(pass: &mut Pass<'_>) {
    for (&(zone, vpc_id), claims) in &pass.estate.associations {
        let id = ObjectId::Zone(zone.clone());
        let detached = match pass.estate.object(&id) {
            Reading::Found(live) => !live.settings.has_vpc(vpc_id),
            Reading::Gone => true,
            Reading::Unreadable(()) => false,
        };
        for claim in claims
            .iter()
            .filter(|_| detached && pass.estate.zones.contains_key(zone))
        {
            let draft = Draft::for_missing_association(zone, vpc_id).owned_by(claim.owner);
            let message =
                format!("{vpc_id} is not attached to the zone, so it cannot resolve its names.");
            pass.raise(
                draft.needing(Part::Object(id.clone())),
                Problem::new(Severity::Critical, message),
            );
        }
    }
}

/// The attached VPCs that the zone's own blocks have to account for.
pub fn attached_beyond_associations<'v>(
    estate: &Estate<'_>,
    zone: &ZoneId,
    declared: &[String],
    attached: &'v [String],
) -> Vec<&'v String> {
    // An unread state may hold the association for any VPC.
    let may_be_associated =
        |vpc: &str| estate.unread_states.any || estate.associations.contains_key(&(zone, vpc));
    attached
        .iter()
        .filter(|vpc| declared.contains(vpc) || !may_be_associated(vpc))
        .collect()
}
