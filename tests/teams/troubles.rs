//! Who is told that a source cannot be read.

use super::{OTHER_ZONE, STATES, two_teams};
use crate::support::{World, eventually, items, text};

/// Each trouble that has begun, as `DESTINATION SOURCE`, sorted. On a busy machine a healthy source
/// can wait over a second for a read, so those troubles are left out.
fn told(world: &World) -> Vec<String> {
    let mut lines = Vec::new();
    for delivery in world.cloud.webhook_deliveries() {
        let body = delivery.json();
        let began = items(&body["data"]["alerts"])
            .iter()
            .filter(|alert| alert["event"] == "trouble_began")
            .filter(|alert| {
                let message = text(&alert["trouble"]["message"]);
                !message.contains("is overdue") && !message.contains("not read yet")
            });
        let destination = delivery.path.trim_start_matches("hooks/");
        lines.extend(
            began.map(|alert| format!("{destination} {}", text(&alert["trouble"]["source"]))),
        );
    }
    lines.sort();
    lines
}

#[test]
fn a_trouble_goes_to_the_teams_that_depend_on_its_source_or_else_to_all() {
    let world = two_teams();
    world.write("nobodys.tfstate", &crate::support::state(Vec::new()));
    let hook = |name: &str, matcher: &str| {
        let url = world.cloud.url();
        format!(
            r#"{{ type = "webhook", name = "{name}", url = "{url}/hooks/{name}", signing_secret.env = "KEY", match = {matcher} }}"#
        )
    };
    let hooks = [
        hook("shop", "{ labels.team = 'shop' }"),
        hook("other", "{ state = 'other.*' }"),
        hook("zone", "{ zone = 'other.example' }"),
    ];
    let daemon = (world
        .serve(&[])
        .env("KEY", "A".repeat(32))
        .without_env("SLACK_WEBHOOK_URL"))
    .config(&STATES.replacen('[', r#"[{ from = "nobodys.tfstate" },"#, 1))
    .config(&format!(
        "blind_after = '1s'\nnotify = [{}]",
        hooks.join(", ")
    ))
    .start();
    daemon.wait_until_complete();

    world.write("shop.tfstate", "torn");
    world.write("nobodys.tfstate", "torn");
    world.faults(|faults| faults.deny_zones.push(OTHER_ZONE.into()));
    let wanted = [
        "other nobodys.tfstate",
        "other route53://Z0OTHERZONE",
        "shop nobodys.tfstate",
        "shop shop.tfstate",
        "zone nobodys.tfstate",
        "zone route53://Z0OTHERZONE",
    ];
    eventually("the alerts", || {
        (told(&world).len() >= wanted.len())
            .then_some(())
            .ok_or(format!("{:?}", told(&world)))
    });
    daemon.wait_for_polls();
    assert_eq!(told(&world), wanted);
}
