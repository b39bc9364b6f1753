use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "hex-case",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "A DS, TLSA or SSHFP digest in either case.",
    reports: "Any other digit.",
    why: "The digits stand for the same bytes.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    if let Term::Hex(digits) = term {
        digits.make_ascii_lowercase();
    }
}
