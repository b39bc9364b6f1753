use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "txt-chunks",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "One TXT value cut into strings at different places, when the strings, joined with \
        nothing between, are the same.",
    reports: "A space lost at a cut, and the strings of one value against separate values.",
    why: "A string holds at most 255 bytes, so tools cut long values, each in its own way. SPF \
        and DKIM readers join them again.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    let Term::Chunks(chunks) = term else { return };
    let mut all_quoted = true;
    let mut joined = String::new();
    for chunk in chunks.iter() {
        if let Term::String { quoted, text } = chunk {
            all_quoted &= quoted;
            joined.push_str(text);
        }
    }
    *chunks = vec![Term::String {
        quoted: all_quoted,
        text: joined,
    }];
}
