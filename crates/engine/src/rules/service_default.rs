use super::{Role, Rule};
use crate::compare::term::{Context, Term};

pub const RULE: Rule = Rule {
    id: "service-default",
    role: Role::Silent,
    forgives: "An unset argument and the value that the service fills in: a health check's \
        `regions` (all eight) and `port` (80, or 443 for HTTPS), a `forwarding_path` of `default`, \
        and a `dnssec_config` that is `off`.",
    reports: "Fewer regions, and any other value.",
    why: "The service answers with its defaults, and a state holds them only after some refreshes.",
    rewrite,
};

const CHECKER_REGIONS: [&str; 8] = [
    "ap-northeast-1",
    "ap-southeast-1",
    "ap-southeast-2",
    "eu-west-1",
    "sa-east-1",
    "us-east-1",
    "us-west-1",
    "us-west-2",
];

fn rewrite(term: &mut Term, context: &Context<'_>) {
    let is = |term: Option<&Term>, text: &str| matches!(term, Some(Term::Text(own)) if own == text);
    let is_default = match (context.field, &mut *term) {
        ("regions", Term::List(regions)) => {
            let is_listed = |region: &&str| regions.iter().any(|own| is(Some(own), region));
            regions.len() == CHECKER_REGIONS.len() && CHECKER_REGIONS.iter().all(is_listed)
        }
        // A port that is not set is held as 0.
        ("port", Term::Text(port)) => port == "0" || Some(&**port) == default_port(context),
        ("dnssec_config", Term::Block(config)) => is(config.get("state"), "off"),
        ("forwarding_config", Term::Block(target)) => {
            if is(target.get("forwarding_path"), "default") {
                target.remove("forwarding_path");
            }
            false
        }
        _ => false,
    };
    if is_default {
        *term = Term::Unset;
    }
}

fn default_port(context: &Context<'_>) -> Option<&'static str> {
    match context.check_type.to_ascii_uppercase().as_str() {
        "HTTP" | "HTTP_STR_MATCH" => Some("80"),
        "HTTPS" | "HTTPS_STR_MATCH" => Some("443"),
        _ => None,
    }
}
