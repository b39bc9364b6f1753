//! What reaches Slack.

use zonedrift_fakecloud::SlackFault;

use crate::support::{MAIN, Record, World, assert_contains, assert_lacks};

#[test]
fn the_findings_of_a_first_run_are_one_digest_which_a_restart_does_not_repeat() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.delete_record("mail.example.com", "A");
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for_log("sent a message");
    daemon.stop();
    let [first] = &world.slack()[..] else {
        panic!("not one message: {:#?}", world.slack())
    };
    for part in [
        "found 2 existing findings",
        "aws_route53_record.mail",
        "192.0.2.1",
        "203.0.113.7",
    ] {
        assert_contains(first, part);
    }

    let _daemon = world.serve(&[MAIN]).start();
    let messages = world.flush_slack();
    assert_eq!(messages.len(), 2, "{messages:#?}");
    assert_contains(&messages[1], "opened 1 finding");
}

#[test]
fn a_slack_outage_loses_nothing_even_across_a_restart() {
    let world = World::example();
    world.faults(|faults| faults.slack = Some(SlackFault::Down));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.delete_record("mail.example.com", "A");
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for_log("HTTP 500");
    daemon.stop();

    world.faults(|faults| faults.slack = Some(SlackFault::RateLimited { retry_after: 1 }));
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for_log("HTTP 429");
    world.faults(|faults| faults.slack = None);
    let messages = world.wait_for_slack("www.example.com");
    assert_eq!(messages.len(), 1, "{messages:#?}");
    assert_contains(&messages[0], "mail.example.com");
}

#[test]
fn a_txt_value_cannot_ping_the_channel() {
    let world = World::example();
    world.edit_record(Record::new("note.example.com", "TXT", "<!channel> & <@U1>"));
    let _daemon = world.serve(&[MAIN]).start();
    let message = &world.wait_for_slack("note.example.com")[0];
    assert_contains(message, "&lt;!channel&gt; &amp; &lt;@U1&gt;");
    assert_lacks(message, "<!channel>");
}

#[test]
fn an_alert_that_slack_refuses_takes_no_other_with_it_and_no_message_is_too_long() {
    let world = World::example();
    world.faults(|faults| faults.slack_refuses_text = Some("a-refused".into()));
    world.edit_record(Record::a("a-refused.example.com", "203.0.113.7"));
    for number in 0..7 {
        let value = "x".repeat(250);
        world.edit_record(Record::new(
            &format!("long{number}.example.com"),
            "TXT",
            &value,
        ));
    }
    let daemon = world.serve(&[MAIN]).start();
    (0..7).for_each(|number| drop(world.wait_for_slack(&format!("long{number}.example.com"))));
    daemon.wait_for("one parked alert", "destinations", |page| {
        page["items"][0]["parked"] == 1
    });
    assert!(world.slack().iter().all(|message| message.len() <= 10_000));
}
