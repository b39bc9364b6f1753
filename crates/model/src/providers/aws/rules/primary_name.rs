use crate::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "primary-name",
    role: Role::Silent,
    phase: Phase::Defaults,
    forgives: "An ACM certificate's `domain_name` being among its alternative names on one side \
        only.",
    reports: "Any other name added or dropped.",
    why: "ACM always adds it, and only newer providers do the same in state.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    if context.field != "subject_alternative_names" {
        return;
    }
    let primary = Term::Host(context.attribute("domain_name").to_owned());
    match term {
        Term::Unset => *term = Term::List(vec![primary]),
        Term::List(names) if !names.contains(&primary) => names.insert(0, primary),
        _ => {}
    }
}
