use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "name-case",
    role: Role::Listed,
    phase: Phase::Names,
    forgives: "A host name in any ASCII case.",
    reports: "Case in TXT data, CAA values and NAPTR strings.",
    why: "DNS ignores case in names. A cloud may lower the case of alias targets, while a load \
        balancer reports the name that it was given.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    if let Term::Host(host) = term {
        host.make_ascii_lowercase();
    }
}
