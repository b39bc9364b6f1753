//! Forms that are sent twice, late, or by two people.

use super::{OWN_PAGE, drifted, finding_path, guarded, submit, visit, wait_for_page};
use crate::support::{MAIN, Record, RecordsIn, World, ZONE, assert_contains, assert_lacks};

#[test]
fn a_double_click_makes_one_silence_and_ends_it_without_an_error() {
    let world = drifted();
    let daemon = world.serve(&[MAIN]).start();
    let path = finding_path(&daemon);
    let twice = |path: &str, fields: &[(&str, &str)]| {
        for _ in 0..2 {
            assert_eq!(
                submit(&daemon, path, fields, &[OWN_PAGE]).status,
                303,
                "{path}"
            );
        }
    };
    twice(
        &format!("{path}/silence"),
        &[("scope", "zone"), ("duration", "4h"), ("comment", "Moving")],
    );
    let silences = daemon.api("silences");
    assert_eq!(silences["total"], 1);
    assert_contains(
        &visit(&daemon, &path, &[]).body,
        "It covers every finding in the zone example.com (Z0EXAMPLECOM).",
    );

    twice(
        &format!("/silences/{}/end", silences["items"][0]["id"]),
        &[],
    );
    twice(&format!("{path}/acknowledge"), &[("comment", "Mine")]);
    assert_eq!(daemon.api("actions")["total"], 3);
    let page = visit(&daemon, &path, &[]).body;
    let timeline = [
        "Acknowledged</strong> <span",
        "Silence ended",
        "Moving (for every finding in",
        "Opened</strong>",
    ]
    .map(|entry| page.find(entry).expect(entry));
    assert!(timeline.is_sorted(), "{page}");
}

#[test]
fn a_second_acknowledgement_asks_before_it_takes_over() {
    let world = drifted();
    let daemon = world
        .serve(&[MAIN])
        .config("api.user_header = 'X-User'")
        .start();
    let path = finding_path(&daemon);
    let acknowledge = |user, fields: &[(&str, &str)]| {
        submit(
            &daemon,
            &format!("{path}/acknowledge"),
            fields,
            &[OWN_PAGE, ("x-user", user)],
        )
    };
    let banner = || {
        let page = visit(&daemon, &path, &[]).body;
        page.split(r#"id="acknowledged""#)
            .nth(1)
            .unwrap()
            .split("</p>")
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        acknowledge("first", &[("comment", "Rolling back")]).status,
        303
    );

    let question = acknowledge("second", &[("comment", "Looking")]);
    assert_eq!(question.status, 409);
    for part in [
        "first acknowledged www.example.com A",
        "Rolling back",
        r#"value="Looking""#,
    ] {
        assert_contains(&question.body, part);
    }
    assert_contains(&banner(), ": Rolling back");

    assert_eq!(
        acknowledge("second", &[("comment", "Looking"), ("replace", "true")]).status,
        303
    );
    assert_contains(&banner(), "taking over from first: Looking");
}

#[test]
fn a_form_that_is_sent_on_an_expired_session_says_that_nothing_was_saved() {
    let world = drifted();
    let daemon = guarded(&world);
    let path = finding_path(&daemon);
    let headers = [
        OWN_PAGE,
        ("cookie", "zonedrift_session=default.1.old"),
        ("referer", &format!("http://localhost{path}")),
    ];
    let response = submit(&daemon, &format!("{path}/acknowledge"), &[], &headers);
    assert_eq!(response.status, 401);
    assert_contains(&response.body, "Nothing was saved");
    assert_contains(&response.body, &format!(r#"name="next" value="{path}""#));
    assert_lacks(&visit(&daemon, &path, &[]).body, "Nothing was saved");
}

#[test]
fn a_state_that_would_come_back_is_not_retired() {
    let world = World::example();
    world.apply(
        "teams/shop.tfstate",
        &[&RecordsIn(
            ZONE,
            vec![Record::a("shop.example.com", "192.0.2.2")],
        )],
    );
    let daemon = world.serve(&[MAIN, "teams/*.tfstate"]).start();
    daemon.wait_until_complete();
    for (state, remedy) in [
        (MAIN, "remove it from <code>--from</code>"),
        ("teams/shop.tfstate", "<code>exclude</code>"),
    ] {
        world.write(state, "torn");
        wait_for_page(&daemon, &format!("/sources/retire?source={state}"), remedy);
        let refusal = submit(
            &daemon,
            "/sources/retire",
            &[("source", state)],
            &[OWN_PAGE],
        );
        assert_eq!(refusal.status, 409);
    }
    assert_eq!(
        daemon.api("zones")["items"][0]["declared_records"],
        4,
        "their records keep their owners"
    );
}
