//! The steps that a domain's certificate renewal depends on, for the dashboard's diagram.

use zonedrift_model::overview::{Chain, Health, Method};

use super::query::zone_url;

pub struct Step<'a> {
    pub role: &'static str,
    pub health: Health,
    /// Names, shown as code.
    pub values: Vec<String>,
    pub remark: &'static str,
    pub url: Option<String>,
    /// What is broken, and what to do.
    pub fault: Option<&'a str>,
}

pub fn label(health: &Health) -> &'static str {
    match health {
        Health::Ok => "OK",
        Health::Unwatched => "Not watched",
        Health::NotRenewing => "Not renewed by the cloud",
        Health::Unknown => "Cannot read",
        Health::Broken => "Broken",
    }
}

pub fn steps(chain: &Chain) -> [Step<'_>; 3] {
    let record = chain.record.iter();
    let validation = Step {
        role: "Validation record",
        health: chain.validation.health,
        values: Vec::from_iter(
            record.flat_map(|record| [record.name.to_string(), format!("CNAME {}", record.target)]),
        ),
        remark: match chain.method {
            Method::Cname if chain.record.is_some() => "",
            Method::Cname => "None is known.",
            Method::Address => "The domain itself must lead to the load balancer.",
            Method::EmailOrHttp => "Validated by email or HTTP, and not in DNS.",
        },
        url: None,
        fault: chain.validation.message.as_deref(),
    };
    let (health, remark) = match (&chain.zone, chain.validation.health) {
        (Some(_), _) => (Health::Ok, "The public zone that answers."),
        (None, Health::Unknown) => (Health::Unknown, "It cannot be read."),
        (None, _) => (Health::Unwatched, "No watched public zone answers."),
    };
    let zone = Step {
        role: "Zone",
        health,
        values: chain
            .zone_name
            .iter()
            .map(ToString::to_string)
            .chain(chain.zone.clone())
            .collect(),
        remark,
        url: chain.zone.as_deref().map(zone_url),
        fault: None,
    };
    let caa = Step {
        role: "CAA",
        health: chain.caa.health,
        values: Vec::new(),
        remark: match chain.caa.health {
            Health::Ok | Health::NotRenewing => "The authority may issue.",
            Health::Unwatched => "The watched zones do not decide this.",
            Health::Unknown => "A zone that may hold one cannot be read.",
            Health::Broken => "The authority may not issue.",
        },
        url: None,
        fault: chain.caa.message.as_deref(),
    };
    [validation, zone, caa]
}
