use crate::providers::aws::load_balancer::LoadBalancer;
use crate::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "alias-zone-id",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "The legacy and the current hosted zone id of the region that a classic or \
        application load balancer is in.",
    reports: "Another region's id, a network load balancer's id against either, and any other pair \
        of ids, even with the same target.",
    why: "Old classic load balancers still report the legacy id, and Route 53 stores the \
        current one in its place, so Terraform plans the same change for ever.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    if let ("alias", Term::Block(alias)) = (context.field, term)
        && let Some(Term::Host(target)) = alias.get("name")
        && let Some(LoadBalancer::ClassicOrApplication { region }) = LoadBalancer::named(target)
        && let Some((_, legacy, current)) = ZONE_IDS.iter().find(|(name, ..)| *name == region)
        && let Some(Term::Text(zone_id)) = alias.get_mut("zone_id")
        && zone_id == legacy
    {
        *zone_id = (*current).to_owned();
    }
}

/// Region, legacy id, current id. Newer regions have only ever had one id.
const ZONE_IDS: &[(&str, &str, &str)] = &[
    ("ap-northeast-1", "Z2YN17T5R711GT", "Z14GRHDCWA56QT"),
    ("ap-southeast-1", "Z1WI8VXHPB1R38", "Z1LMS91P8CMLE5"),
    ("ap-southeast-2", "Z2999QAZ9SRTIC", "Z1GM3OXH4ZPM65"),
    ("eu-west-1", "Z3NF1Z3NOM5OY2", "Z32O12XQLNTSW2"),
    ("sa-east-1", "Z2ES78Y61JGQKS", "Z2P70J7HTTTPLU"),
    ("us-east-1", "Z3DZXE0Q79N41H", "Z35SXDOTRQ7X7K"),
    ("us-west-1", "Z1M58G0W56PQJA", "Z368ELLRRE2KJ0"),
    ("us-west-2", "Z33MTJ483KN6FU", "Z1H1FL5HABSF5"),
];
