use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "reserved-tags",
    role: Role::Silent,
    phase: Phase::Values,
    forgives: "Tags and labels whose key starts with the prefix that their cloud reserves for itself.",
    reports: "Any other key. Case counts, and so does a tag with an empty value.",
    why: "The clouds set these themselves, and no configuration can.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    let Term::Tags(tags) = term else { return };
    let reserved = context.provider.dialect().attributes.tags.reserved_prefix;
    tags.retain(|key, _| !key.starts_with(reserved));
    if tags.is_empty() {
        *term = Term::Unset;
    }
}
