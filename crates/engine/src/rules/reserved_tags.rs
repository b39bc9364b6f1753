use super::{Role, Rule};
use crate::compare::term::{Context, Term};

pub const RULE: Rule = Rule {
    id: "reserved-tags",
    role: Role::Silent,
    forgives: "AWS tags whose key starts with `aws:`, and Google labels whose key starts with \
        `goog-`.",
    reports: "Any other key. Case counts, and so does a tag with an empty value.",
    why: "The clouds set these themselves, and no configuration can.",
    rewrite,
};

pub fn is_reserved(field: &str, key: &str) -> bool {
    key.starts_with(if field == "labels" { "goog-" } else { "aws:" })
}

fn rewrite(term: &mut Term, context: &Context<'_>) {
    let Term::Tags(tags) = term else { return };
    tags.retain(|key, _| !is_reserved(context.field, key));
    if tags.is_empty() {
        *term = Term::Unset;
    }
}
