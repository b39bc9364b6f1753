use crate::providers::aws::load_balancer::LoadBalancer;
use crate::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "alias-dualstack",
    role: Role::Listed,
    phase: Phase::Values,
    forgives: "The target of an A alias to a load balancer, with and without a leading \
        `dualstack.`.",
    reports: "The prefix on an AAAA alias, where it is what answers IPv6, and on any target that \
        is not a load balancer.",
    why: "Both names have the same IPv4 addresses. The AWS console adds the prefix by itself.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    if let ("alias", "A", Term::Host(target)) = (context.field, context.record_type, term)
        && let Some((prefix, balancer)) = target.split_once('.')
        && prefix.eq_ignore_ascii_case("dualstack")
        && LoadBalancer::named(balancer).is_some()
    {
        *target = balancer.to_owned();
    }
}
