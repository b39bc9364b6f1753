use zonedrift_model::Escapes;

use crate::record_data::{split_at_quotes, wire};
use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "svc-params",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "The parameters of an HTTPS or SVCB value in any order, quoted or not.",
    reports: "A parameter or list member added, dropped or altered, and members in another order.",
    why: "RFC 9460 sorts parameters on the wire, but the order within a list, as in `alpn`, is \
        a preference.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    let Term::Parameters(parameters) = term else {
        return;
    };
    let unquote = |parameter: &String| {
        let bytes = context
            .escapes()
            .decode(&split_at_quotes(parameter).collect::<String>())?;
        Some(Escapes::Decimal.encode(&bytes, b" \"();"))
    };
    let Some(mut bare) = parameters.iter().map(unquote).collect::<Option<Vec<_>>>() else {
        return;
    };
    bare.sort();
    // The wire form also normalizes each value, such as the addresses in `ipv6hint`.
    let value = format!("1 . {}", bare.join(" "));
    let Some(wire) = wire::encode("SVCB", &value) else {
        *term = Term::Text(value);
        return;
    };
    // The wire form sorts the `mandatory` list, so keep its text in order to detect reordering.
    let mandatory = bare
        .into_iter()
        .filter(|parameter| parameter.starts_with("mandatory="));
    *term = Term::Fields(
        mandatory
            .map(Term::Text)
            .chain([Term::Wire(wire)])
            .collect(),
    );
}
