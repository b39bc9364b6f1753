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
    let dialect = &context.provider.dialect().attributes.tags;
    tags.retain(|key, _| !dialect.is_reserved(key));
    if tags.is_empty() {
        *term = Term::Unset;
    }
}
