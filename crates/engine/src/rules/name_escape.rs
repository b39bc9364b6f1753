use zonedrift_model::Escapes;

use super::{Role, Rule};
use crate::compare::term::{Context, Term};

pub const RULE: Rule = Rule {
    id: "name-escape",
    role: Role::Listed,
    forgives: "An escape in a host name and the byte that it stands for: `\\052` and `*`. Escapes \
        are octal in Route 53 and decimal in Cloud DNS.",
    reports: "An escaped dot (`\\056`), which is part of a label, against a dot that separates \
        two.",
    why: "Route 53 returns every character but `a-z`, `0-9`, `-` and `_` as an escape.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    let Term::Host(host) = term else { return };
    let respell = |label| {
        Some(
            context
                .escapes
                .encode(&context.escapes.decode(label)?, b"."),
        )
    };
    if let Some(labels) = Escapes::labels(host)
        .map(respell)
        .collect::<Option<Vec<_>>>()
    {
        *host = labels.join(".");
    }
}
