use zonedrift_model::Escapes;

use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "name-escape",
    role: Role::Listed,
    phase: Phase::Names,
    forgives: "An escape in a host name and the byte that it stands for: `\\052` and `*`. Escapes \
        are read as octal or as decimal, as the cloud reads them.",
    reports: "An escaped dot (`\\056`), which is part of a label, against a dot that separates \
        two.",
    why: "A cloud may return every character but `a-z`, `0-9`, `-` and `_` as an escape.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    let Term::Host(host) = term else { return };
    let respell = |label| {
        Some(
            context
                .escapes()
                .encode(&context.escapes().decode(label)?, b"."),
        )
    };
    if let Some(labels) = Escapes::labels(host)
        .map(respell)
        .collect::<Option<Vec<_>>>()
    {
        *host = labels.join(".");
    }
}
