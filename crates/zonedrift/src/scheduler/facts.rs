//! What an evaluation found besides findings, in the form in which the API serves it.

use jiff::Timestamp;
use serde::Serialize;
use zonedrift_engine::overview::Unchecked;
use zonedrift_engine::{Estate, Evaluation, Options};
use zonedrift_model::digest;
use zonedrift_store::{Fact, Topic};

/// The equivalences, of which there can be one for every record, are left out if they are `as_before`.
pub fn of(
    estate: &Estate<'_>,
    evaluation: &Evaluation,
    options: &Options,
    now: Timestamp,
    as_before: bool,
) -> Vec<(Topic, Vec<Fact>)> {
    let ignored = evaluation.ignored.iter().map(|each| {
        let zone = ignored_in_zone(each.finding.zone.as_deref().unwrap_or_default());
        unnamed(
            &format!("{zone}{}", each.finding.title()),
            each.ignored_by.into(),
            each,
        )
    });
    let equivalences = (evaluation.equivalences.iter()).map(|each| {
        unnamed(
            &format!("{} {}", each.state, each.address),
            &each.rule,
            each,
        )
    });
    let certificates = estate.certificate_overviews(evaluation, options, now);
    let certificates = certificates.iter().map(|each| {
        // The id orders them by expiry, with those that have none last.
        let expires = each
            .expires_at
            .map_or("~".to_owned(), |time| time.to_string());
        fact(format!("{expires} {}", each.id), each.health.into(), each)
    });
    let zones = estate.zone_overviews(evaluation);
    let zones = zones.iter().map(|each| {
        let name = each.name.as_ref().map_or("~", |name| name.as_str());
        fact(format!("{name} {}", each.id), each.provider.into(), each)
    });
    let unchecked = Unchecked {
        unwatched: evaluation.unwatched.clone(),
        notes: evaluation.notes.clone(),
    };
    let mut facts = vec![
        (Topic::Ignored, ignored.collect()),
        (Topic::Certificates, certificates.collect()),
        (Topic::Zones, zones.collect()),
        (
            Topic::Unchecked,
            vec![fact("unchecked".into(), "", &unchecked)],
        ),
    ];
    facts.extend((!as_before).then(|| (Topic::Equivalences, equivalences.collect())));
    facts
}

/// What the ids of a zone's ignored findings start with.
pub fn ignored_in_zone(zone: &str) -> String {
    format!("{zone} ")
}

fn fact(id: String, category: &str, body: &impl Serialize) -> Fact {
    // These types hold only strings, numbers and maps with string keys, so this cannot fail.
    Fact {
        id,
        category: category.to_owned(),
        json: serde_json::to_string(body).unwrap_or_default(),
    }
}

/// For what has no id of its own. `order` is cut short, since an index holds only short keys.
fn unnamed(order: &str, category: &str, body: &impl Serialize) -> Fact {
    let fact = fact(String::new(), category, body);
    Fact {
        id: format!("{order:.400} {}", digest(&[fact.json.as_bytes()])),
        ..fact
    }
}
