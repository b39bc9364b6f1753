//! What `scan` prints, and how it exits.

use serde_json::json;

use crate::support::{
    MAIN, Program, Record, World, ZONE, Zone, assert_contains, assert_lacks, resource, state, text,
};

/// One record is edited, one deleted, one added, and one only respelled.
fn drifted() -> World {
    let world = respelled();
    world.edit_record(Record::a("www.example.com", "203.0.113.7").ttl(60));
    world.delete_record("mail.example.com", "A");
    world.edit_record(Record::a("stray.example.com", "203.0.113.8"));
    world
}

/// Advice repeats the resolver, whose port differs from run to run.
fn scan<'a>(world: &'a World, states: &[&str]) -> Program<'a> {
    world.scan(states).without_env("ZONEDRIFT_RESOLVER")
}

fn respelled() -> World {
    let world = World::empty();
    let blog = |target| Record::new("blog.example.com", "CNAME", target);
    world.apply(
        MAIN,
        &[&World::example_zone().with(blog("blog.example.net"))],
    );
    world.edit_record(blog("blog.example.net."));
    world
}

#[test]
fn a_matching_estate_exits_0_and_says_what_was_compared() {
    let output = World::example().scan(&[MAIN]).run().exits(0);
    assert_eq!(output.stdout, "No drift in 4 resources from 1 state.\n");
    assert_eq!(output.stderr, "");
}

#[test]
fn resources_that_are_not_compared_are_counted_and_never_called_clean() {
    let world = World::empty();
    let types = [
        "cloudflare_record",
        "cloudflare_record",
        "azurerm_dns_a_record",
        "aws_vpc",
    ];
    let resources = types
        .iter()
        .zip(0..)
        .map(|(each, n)| resource(each, &format!("r{n}"), json!({})));
    world.write(MAIN, &state(resources.collect()));
    let unwatched = json!({"azurerm_dns_a_record": 1, "cloudflare_record": 2});
    assert_eq!(
        world.scan(&[MAIN]).json().exits(0).report()["summary"]["unwatched"],
        unwatched
    );
    for format in ["text", "markdown"] {
        let shown = world
            .scan(&[MAIN])
            .args(["--format", format])
            .run()
            .stdout
            .replace('\\', "");
        assert_contains(&shown, "Nothing was compared");
        assert_contains(&shown, "cloudflare_record");
        assert_lacks(&shown, "No drift");
    }
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for("the count", "summary", |summary| {
        summary["unwatched"] == unwatched
    });
    assert_contains(&daemon.get("/").body, "cloudflare_record");
}

#[test]
fn drift_exits_1_and_shows_expected_beside_actual() {
    insta::assert_snapshot!("text", scan(&drifted(), &[MAIN]).run().exits(1).stdout);
}

#[test]
fn an_incomplete_view_exits_2_and_still_shows_what_was_found() {
    let output = scan(&drifted(), &[MAIN, "absent.tfstate"]).run().exits(2);
    insta::assert_snapshot!("incomplete_text", output.stdout);
}

#[test]
fn an_incomplete_view_is_never_called_free_of_drift() {
    let output = World::example()
        .scan(&[MAIN, "absent.tfstate"])
        .run()
        .exits(2);
    assert_contains(&output.stdout, "Incomplete");
    assert_lacks(&output.stdout, "No drift");
}

#[test]
fn markdown_has_a_section_for_each_finding() {
    let world = drifted();
    let output = scan(&world, &[MAIN])
        .args(["--format", "markdown", "--show-equivalent"])
        .run();
    insta::assert_snapshot!("markdown", output.exits(1).stdout);
}

#[test]
fn a_value_stays_text_in_markdown() {
    let world = World::example();
    world.edit_record(Record::new(
        "note.example.com",
        "TXT",
        "a|b `c` <img src=x> [d](e) @team",
    ));
    let output = world
        .scan(&[MAIN])
        .args(["--format", "markdown"])
        .run()
        .exits(1);
    // The fence outlasts the value's own backticks, and its bar does not end the cell.
    assert_contains(
        &output.stdout,
        r#"| `` "a\|b `c` <img src=x> [d](e) @team" `` |"#,
    );
    assert_contains(
        &output.stdout,
        "```hcl\nrecords = [\"a|b `c` <img src=x> [d](e) @team\"]\n```",
    );
    assert_eq!(output.stdout.matches("<img").count(), 2);
}

#[test]
fn a_value_cannot_drive_the_terminal() {
    let world = World::empty();
    let note = |value| Record::new("note.example.com", "TXT", value);
    world.apply(
        MAIN,
        &[&Zone::new(ZONE, "example.com").with(note("\u{1b}[2Jwiped"))],
    );
    world.edit_record(note("hello"));
    let output = world.scan(&[MAIN]).run().exits(1);
    assert_contains(&output.stdout, "wiped");
    assert_lacks(&output.stdout, "\u{1b}");
}

#[test]
fn json_has_the_documented_members() {
    let output = scan(&drifted(), &[MAIN]).json().exits(1);
    let wanted = [
        "changed www.example.com",
        "missing mail.example.com",
        "unmanaged stray.example.com",
    ];
    assert_eq!(output.findings(), wanted);
    insta::assert_snapshot!("json", output.stdout);
}

#[test]
fn a_finding_keeps_its_id_when_the_value_changes_again() {
    let world = World::example();
    let [first, second] = ["203.0.113.7", "203.0.113.8"].map(|address| {
        world.edit_record(Record::a("www.example.com", address));
        let report = world.scan(&[MAIN]).json().exits(1).report();
        assert_eq!(
            report["findings"][0]["fields"][0]["actual"],
            json!([address])
        );
        text(&report["findings"][0]["id"]).to_owned()
    });
    assert_eq!(first, second);
}

#[test]
fn fail_on_raises_the_bar_for_exit_1_but_hides_nothing() {
    let world = World::example();
    let scan = |bar| world.scan(&[MAIN]).args(["--fail-on", bar]).json();
    world.edit_record(Record::a("www.example.com", "192.0.2.1").ttl(60));
    scan("warning").exits(1);
    assert_eq!(
        scan("critical").exits(0).findings(),
        ["changed www.example.com"]
    );

    world.delete_record("mail.example.com", "A");
    scan("critical").exits(1);
}

#[test]
fn a_flag_overrides_its_variable_which_overrides_the_config_file() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "192.0.2.1").ttl(60));
    let with_file = || world.scan(&[MAIN]).config(r#"fail_on = "critical""#);
    let with_variable = || with_file().env("ZONEDRIFT_FAIL_ON", "warning");
    with_file().run().exits(0);
    with_variable().run().exits(1);
    with_variable()
        .args(["--fail-on", "critical"])
        .run()
        .exits(0);
}

#[test]
fn respellings_are_listed_only_on_request() {
    let world = respelled();
    let brief = world.scan(&[MAIN]).run().exits(0).stdout;
    assert_contains(&brief, "1 respelling forgiven by trailing-dot");
    assert_lacks(&brief, "blog.example.net");

    let full = world
        .scan(&[MAIN])
        .args(["--show-equivalent"])
        .run()
        .exits(0)
        .stdout;
    assert_contains(
        &full,
        "forgiven trailing-dot  aws_route53_record.blog in main.tfstate",
    );
    assert_contains(&full, "blog.example.net  blog.example.net.");
}

#[test]
fn a_rule_that_is_switched_off_forgives_nothing() {
    let world = respelled();
    let output = world
        .scan(&[MAIN])
        .config(r#"rules.disabled = ["trailing-dot"]"#)
        .json()
        .exits(1);
    assert_eq!(output.findings(), ["changed blog.example.com"]);
    assert_eq!(output.report()["equivalences"], json!([]));
}

#[test]
fn no_color_turns_colours_off_where_they_would_be_on() {
    let world = drifted();
    let in_colour = || world.scan(&[MAIN]).env("CLICOLOR_FORCE", "1");
    assert_contains(&in_colour().run().exits(1).stdout, "\u{1b}[");
    assert_lacks(
        &in_colour().env("NO_COLOR", "1").run().exits(1).all(),
        "\u{1b}",
    );
}
