use crate::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "key-algorithm",
    role: Role::Silent,
    phase: Phase::Values,
    forgives: "`-` and `_` in a key algorithm: `RSA-2048` and `RSA_2048`.",
    reports: "Another size or curve.",
    why: "ACM is asked with one spelling and may answer with the other.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    if let ("key_algorithm", Term::Text(algorithm)) = (context.field, term) {
        *algorithm = algorithm.replace('-', "_");
    }
}
