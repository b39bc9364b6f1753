use serde_json::{Value, json};
use zonedrift_engine::lifecycle::Route;
use zonedrift_model::{Severity, Silence};

use super::*;

const OPENED: &str = "ops: Opened www.example.com A";
const REMINDER: &str = "ops: Reminder www.example.com A";

fn silence(watch: &mut Watch, keys: Value, lasting: i64) {
    watch.known.silences.push(Silence {
        id: 1,
        matcher: matcher(keys),
        comment: String::new(),
        created_by: String::new(),
        created_at: watch.now,
        expires_at: watch.now + minutes(lasting),
    });
}

fn destinations(changes: Changes) -> Vec<String> {
    changes
        .alerts()
        .iter()
        .map(|line| line.replace(" www.example.com A", ""))
        .collect()
}

#[test]
fn each_destination_receives_what_its_route_asks_for() {
    let mut watch = quiet();
    let matching = |name, keys| Route {
        matcher: matcher(keys),
        ..route(name)
    };
    watch.policy.routes = vec![
        Route {
            min_severity: Severity::Critical,
            ..route("pager")
        },
        Route {
            resolved: false,
            ..route("log")
        },
        matching(
            "web",
            json!({"zone": "example.com", "labels": {"team": "web"}}),
        ),
        matching("data", json!({"labels": {"team": "data"}})),
        matching("certs", json!({"kind": "cert_expiring"})),
    ];
    watch.change(|world| {
        world.configure_state("main", |main| {
            main.labels = [("team".into(), "web".into())].into();
        })
    });
    let mut after = |live| destinations(watch.change(|world| world.create(&live)).polls(3));
    assert_eq!(after(slowed()), ["log: Opened", "web: Opened"]);
    assert_eq!(
        after(redirected()),
        ["log: Worsened", "pager: Opened", "web: Worsened"]
    );
    assert_eq!(after(slowed()), NOTHING);
    assert_eq!(
        after(www()),
        [
            "pager: Resolved(CloudRestored)",
            "web: Resolved(CloudRestored)"
        ]
    );
}

#[test]
fn a_destination_that_is_added_later_catches_up() {
    let mut watch = opened_by(&slowed());
    watch.policy.routes.push(route("new"));
    assert_eq!(destinations(watch.polls(5)), ["new: Opened"]);
}

#[test]
fn a_silence_puts_off_the_alert_but_not_the_finding() {
    let mut watch = quiet();
    silence(&mut watch, json!({"name": "www.*"}), 10);
    silence(&mut watch, json!({"name": "api.*"}), 100);
    let changes = watch.change(|world| world.create(&slowed())).polls(9);
    assert_eq!(
        (changes.events(), changes.alerts().len()),
        (vec![Event::Opened], 0)
    );
    let end = watch.known.silences[0].expires_at;
    assert_eq!(watch.only().silenced_until, Some(end));
    assert_eq!(watch.polls(1).alerts(), [OPENED]);
    assert_eq!(watch.only().silenced_until, None);
}

#[test]
fn under_a_silence_only_destinations_that_were_alerted_get_the_resolution() {
    let mut watch = opened_by(&slowed());
    silence(&mut watch, json!({}), 100);
    watch.policy.routes.push(route("new"));
    assert_eq!(
        watch
            .change(|world| world.create(&redirected()))
            .polls(5)
            .alerts(),
        NOTHING
    );
    let changes = watch.change(|world| world.create(&www())).polls(5);
    assert_eq!(destinations(changes), ["ops: Resolved(CloudRestored)"]);
}

#[test]
fn a_critical_finding_is_repeated_until_it_is_acknowledged() {
    let mut watch = opened_by(&redirected());
    watch.policy.routes[0].remind_after = Some(minutes(10));
    assert_eq!(watch.polls(9).alerts(), NOTHING);
    let changes = watch.polls(11);
    assert_eq!(changes.alerts(), [REMINDER, REMINDER]);
    assert_eq!(changes.events(), []);
    watch.only().acknowledged = true;
    assert_eq!(watch.polls(30).alerts(), NOTHING);
}

#[test]
fn a_warning_or_a_stale_finding_is_not_repeated() {
    let (mut warning, mut stale) = (opened_by(&slowed()), opened_by(&redirected()));
    stale.change(|world| world.deny(state("main")));
    for watch in [&mut warning, &mut stale] {
        watch.policy.routes[0].remind_after = Some(minutes(10));
        assert_eq!(watch.polls(30).alerts(), NOTHING);
    }
}

#[test]
fn an_acknowledged_finding_still_alerts_when_it_gets_worse() {
    let mut watch = opened_by(&slowed());
    watch.only().acknowledged = true;
    let changes = watch.change(|world| world.create(&redirected())).polls(3);
    assert_eq!(destinations(changes), ["ops: Worsened"]);
}
