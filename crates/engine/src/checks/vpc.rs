//! Checks a private zone's VPCs. They can be attached by the zone's own blocks, or by association
//! resources in any state.

use zonedrift_model::{ObjectId, Part, Reading, Severity, ZoneId};

use super::checker::Checker;
use super::draft::{Draft, Problem};
use crate::estate::Estate;

/// Reports `missing` for an association whose zone is in scope but whose VPC is not attached.
pub fn check(checker: &mut Checker<'_>) {
    for (&(zone, vpc_id), claims) in &checker.estate.associations {
        let id = ObjectId::Zone(zone.clone());
        let detached = match checker.estate.object(&id) {
            Reading::Found(live) => !live.settings.has_vpc(vpc_id),
            Reading::Gone => true,
            Reading::Unreadable(()) => false,
        };
        for claim in claims
            .iter()
            .filter(|_| detached && checker.estate.zones.contains_key(zone))
        {
            let draft = Draft::for_missing_association(zone, vpc_id).owned_by(claim.owner);
            let message =
                format!("{vpc_id} is not attached to the zone, so it cannot resolve its names.");
            checker.report(
                draft.needing(Part::Object(id.clone())),
                Problem::new(Severity::Critical, message),
            );
        }
    }
}

/// The attached VPCs to compare with the zone's own blocks, leaving out those that an association
/// resource may manage.
pub fn attached_without_association<'v>(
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
