use zonedrift_model::Escapes;

use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "trailing-dot",
    role: Role::Listed,
    phase: Phase::Names,
    forgives: "A host name with and without its final dot: alias targets, certificate domains, and \
        the host in a CNAME, NS, MX, SRV or similar value.",
    reports: "A final dot in TXT data, where it is content.",
    why: "The dot only names the DNS root, and the clouds treat every host as absolute.",
    rewrite,
};

fn rewrite(term: &mut Term, _: &Context<'_>) {
    if let Term::Host(host) = term
        && let [.., before, ""] = Escapes::labels(host).collect::<Vec<_>>()[..]
        && !before.is_empty()
    {
        host.pop();
    }
}
