use zonedrift_model::rule::{Context, Phase, Role, Rule, Term};

pub const RULE: Rule = Rule {
    id: "service-default",
    role: Role::Silent,
    phase: Phase::Defaults,
    forgives: "An unset argument and the value that the service fills in: a health check's \
        `regions` (all eight) and `port` (80, or 443 for HTTPS), a `forwarding_path` of `default`, \
        and a `dnssec_config` that is `off`.",
    reports: "Fewer regions, and any other value.",
    why: "The service answers with its defaults, and a state holds them only after some refreshes.",
    rewrite,
};

fn rewrite(term: &mut Term, context: &Context<'_>) {
    (context.provider.dialect().attributes.remove_default)(term, context);
}
