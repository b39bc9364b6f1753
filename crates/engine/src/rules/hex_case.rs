use super::{Role, Rule};
use crate::compare::term::{Context, Term};

pub const RULE: Rule = Rule {
    id: "hex-case",
    role: Role::Listed,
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
