use std::net::IpAddr;

use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "ip-spelling",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "Two spellings of one address: `2001:db8::1` and `2001:0DB8:0:0:0:0:0:1`.",
    reports: "The same digits around a `::` that makes another address.",
    why: "A resolver is sent the address, never its spelling.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    if let Term::Address(text) = term
        && let Ok(address) = text.parse::<IpAddr>()
    {
        *text = address.to_string();
    }
}
