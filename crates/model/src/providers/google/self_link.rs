use crate::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "self-link",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "Google links that agree from `projects/` onward, whatever their host or API version.",
    reports: "The same last segment under another project.",
    why: "The API answers with a full `v1` link, whichever form it was given.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    if let Term::Link(link) = term
        && !link.starts_with("projects/")
        && let Some(slash) = link.find("/projects/")
    {
        link.drain(..=slash);
    }
}
