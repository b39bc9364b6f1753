//! The Route 53 health check defaults that the `service-default` rule treats as unset.

use crate::rule::{Context, Term};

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

pub fn remove_default(term: &mut Term, context: &Context<'_>) {
    let is_default = match (context.field, &*term) {
        ("regions", Term::List(regions)) => {
            let is_listed = |region: &&str| regions.iter().any(|own| own.is_text(region));
            regions.len() == CHECKER_REGIONS.len() && CHECKER_REGIONS.iter().all(is_listed)
        }
        // An unset port is stored as 0.
        ("port", Term::Text(port)) => port == "0" || Some(&**port) == default_port(context),
        _ => false,
    };
    if is_default {
        *term = Term::Unset;
    }
}

fn default_port(context: &Context<'_>) -> Option<&'static str> {
    match context.attribute("type").to_ascii_uppercase().as_str() {
        "HTTP" | "HTTP_STR_MATCH" => Some("80"),
        "HTTPS" | "HTTPS_STR_MATCH" => Some("443"),
        _ => None,
    }
}
