use serde_json::Value;

use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "unset",
    role: Role::Fixed,
    phase: Phase::Defaults,
    forgives: "Null, absent, `\"\"`, `[]`, `{}` and `false` for one another; 0 for `bias`, \
        `trickle_ratio` and an alias's `ttl`; and numbers by value (`3` and `3.0`).",
    reports: "A TTL of 0 on a plain record and a routing weight of 0, which are real values.",
    why: "A provider writes an unset attribute differently after an apply and after a refresh.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    // A block with nothing set in it, such as logging that is not enabled.
    if let Term::Block(fields) = term {
        fields.retain(|_, field| *field != Term::Unset);
        if fields.is_empty() {
            *term = Term::Unset;
        }
    }
}

pub fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(true) | Value::Number(_) => false,
    }
}
