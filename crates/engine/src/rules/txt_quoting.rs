use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "txt-quoting",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "Quoted and bare strings, and escapes, that stand for the same bytes: `\\;` and `;`.",
    reports: "Any other byte, case and white space included.",
    why: "Some clouds add quotes to a bare string, and each cloud chooses for itself what to \
        escape.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    if let Term::String { quoted, text } = term
        && let Some(bytes) = context.escapes().decode(text)
    {
        *quoted = true;
        *text = context.escapes().encode(&bytes, b"\"");
    }
}
