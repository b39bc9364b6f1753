use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "value-order",
    role: Role::Silent,
    phase: Phase::Order,
    forgives: "Record values, domains, VPCs, networks and policy items in another order.",
    reports: "Fields moved between values, or within one: each value is a whole.",
    why: "They are sets, and the clouds do not promise an order.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    if let Term::List(items) = term {
        items.sort();
        // Keep duplicate blocks, since two equal weighted items get twice the traffic of one.
        items.dedup_by(|a, b| a == b && !matches!(a, Term::Block(_)));
    }
}
