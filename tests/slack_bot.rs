//! Slack with a bot token: edits and threads.

use reqwest::Method;
use serde_json::{Value, json};
use zonedrift_fakecloud::{BOT_TOKEN, BotMessage, ReceiverFault};

use crate::support::{
    Daemon, MAIN, Postgres, Program, Record, Response, World, assert_contains, assert_lacks,
    eventually, text,
};

fn serve<'w>(world: &'w World, settings: &str) -> Program<'w> {
    world
        .serve(&[MAIN])
        .config(&format!("notify = [{}]", world.slack_bot(settings)))
}

/// Waits until the messages satisfy `condition`, and returns them.
#[track_caller]
fn wait_for(world: &World, condition: impl Fn(&[BotMessage]) -> bool) -> Vec<BotMessage> {
    eventually("the bot's messages", || {
        let messages = world.cloud.bot_messages();
        if condition(&messages) {
            Ok(messages)
        } else {
            Err(format!("{messages:#?}"))
        }
    })
}

#[track_caller]
fn wait_for_replies(world: &World, count: usize) -> BotMessage {
    wait_for(world, |messages| {
        messages
            .first()
            .is_some_and(|first| first.replies.len() == count)
    })
    .remove(0)
}

fn acknowledge(daemon: &Daemon<'_>, method: Method, body: &Value) {
    let id = &daemon.api("findings?q=www.example.com")["items"][0]["id"];
    let request = daemon.prepare(
        method,
        &format!("/api/v1/findings/{}/acknowledge", text(id)),
    );
    assert_eq!(Response::to(request.json(body)).status, 200);
}

#[test]
fn a_message_is_edited_as_its_findings_change_whichever_replica_sent_it() {
    let (world, postgres) = (World::example(), Postgres::running());
    let replica = || {
        serve(&world, "")
            .env("DATABASE_URL", postgres.url())
            .start()
    };
    world.edit_record(Record::a("www.example.com", "192.0.2.1").ttl(1));
    world.delete_record("mail.example.com", "A");
    let first = replica();
    wait_for_replies(&world, 0);
    first.wait_for_log("sent a message");
    assert_lacks(&first.stop().all(), BOT_TOKEN);

    let daemon = replica();
    acknowledge(
        &daemon,
        Method::POST,
        &json!({"comment": "On it, <!channel>"}),
    );
    let message = wait_for_replies(&world, 1);
    for content in [&message.content, &message.replies[0]] {
        assert_contains(&content.to_string(), "anonymous: On it, &lt;!channel&gt;");
    }
    acknowledge(&daemon, Method::DELETE, &json!({}));
    assert_lacks(&wait_for_replies(&world, 2).content.to_string(), "On it");

    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let message = wait_for_replies(&world, 3);
    assert_contains(&message.replies[2].to_string(), "now critical");
    let broadcast = Vec::from_iter(
        message
            .replies
            .iter()
            .map(|reply| reply["reply_broadcast"] == true),
    );
    assert_eq!(broadcast, [false, false, true]);

    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    let shown = wait_for_replies(&world, 4).content.to_string();
    assert_contains(&shown, ":white_check_mark: *changed* `www.example.com A`");
    assert_contains(&shown, ":red_circle: *missing* `mail.example.com A`");

    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let messages = wait_for(&world, |messages| messages.len() == 2);
    assert_contains(&messages[1].content.to_string(), "opened 1 finding");
    assert_eq!(
        world.slack(),
        [""; 0],
        "SLACK_WEBHOOK_URL adds no second destination"
    );
}

#[test]
fn news_of_a_deleted_message_is_posted_anew() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let _daemon = serve(&world, "").start();
    wait_for_replies(&world, 0);
    world.cloud.delete_bot_messages();
    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    let messages = wait_for(&world, |messages| messages.len() == 2);
    assert_contains(&messages[1].content.to_string(), "resolved 1 finding");
}

#[test]
fn a_refused_token_loses_nothing_and_an_edit_in_plain_text_leaves_no_old_blocks() {
    let world = World::example();
    world.faults(|faults| faults.slack = Some(ReceiverFault::Revoked));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = serve(&world, ", resolved = false").start();
    let page = daemon.wait_for("a refusal", "destinations", |page| {
        page["items"][0]["revoked"] == true
    });
    assert_contains(text(&page["items"][0]["error"]), "token_revoked");
    world.faults(|faults| faults.slack = None);
    wait_for_replies(&world, 0);

    world.faults(|faults| faults.slack_refuses_blocks = true);
    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    wait_for(&world, |messages| {
        messages[0]
            .content
            .to_string()
            .contains("resolved 1 finding")
    });
    daemon.wait_for("an empty outbox", "destinations", |page| {
        page["items"][0]["waiting"] == 0
    });
    assert_lacks(
        &wait_for_replies(&world, 0).content.to_string(),
        ":red_circle:",
    );
}

#[test]
fn a_wrong_channel_or_half_a_setting_is_named() {
    let world = World::example();
    let test = |table: &str| {
        world
            .zonedrift("notify")
            .args(["test"])
            .config(&format!("notify = [{table}]"))
            .run()
    };
    let bot = world.slack_bot("");
    assert_eq!(test(&bot).exits(0).stdout, "bot: sent\n");
    for (table, message) in [
        (
            bot.replace("#dns", "#other"),
            "channel_not_found, so the bot may need an invitation",
        ),
        (
            bot.replace(r##", channel = "#dns""##, ""),
            "needs a `channel`",
        ),
        (
            bot.replace(r#"token.file = "bot-token","#, ""),
            "needs a bot `token`",
        ),
    ] {
        assert_contains(&test(&table).exits(2).all(), message);
    }
}
