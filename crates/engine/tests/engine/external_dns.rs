//! Record sets that external-dns owns, known by its TXT markers.

use crate::support::*;

const HERITAGE: &str = "heritage=external-dns,external-dns/owner=prod";

fn marker(name: &str) -> Resource {
    aws_zone().record(name, "TXT", &[HERITAGE])
}

fn app(record_type: &str) -> Resource {
    aws_zone().record("app.example.com", record_type, &["x.example.net"])
}

fn alias(record_type: &str) -> Resource {
    aws_zone().alias("app.example.com", record_type, "lb.example.net", "Z9")
}

/// The titles of the findings when these sets are live, and no state claims them.
fn unowned_in(world: World, sets: &[Resource]) -> Vec<String> {
    let outcome = sets.iter().fold(world, World::create).scan();
    outcome
        .all()
        .iter()
        .map(|finding| finding.title())
        .collect()
}

fn unowned(sets: &[Resource]) -> Vec<String> {
    unowned_in(World::of(&[&aws_zone()]), sets)
}

#[test]
fn a_marker_at_the_same_name_covers_addresses_and_cnames_only() {
    let sets = [
        marker("app.example.com"),
        app("A"),
        app("AAAA"),
        app("CNAME"),
        app("MX"),
    ];
    assert_eq!(unowned(&sets), ["app.example.com MX"]);
}

#[test]
fn a_typed_marker_covers_only_its_type() {
    for (name, covered) in [
        ("a", "A"),
        ("aaaa", "AAAA"),
        ("cname", "CNAME"),
        ("mx", "MX"),
    ] {
        let other = if covered == "A" { "AAAA" } else { "A" };
        let sets = [
            marker(&format!("{name}-app.example.com")),
            app(covered),
            app(other),
        ];
        assert_eq!(
            unowned(&sets),
            [format!("app.example.com {other}")],
            "{name}"
        );
    }
}

#[test]
fn a_cname_marker_also_covers_aliases() {
    assert_eq!(
        unowned(&[marker("cname-app.example.com"), alias("A"), alias("AAAA")]),
        NOTHING
    );
    assert_eq!(
        unowned(&[marker("cname-app.example.com"), alias("MX")]),
        ["app.example.com MX"]
    );
}

#[test]
fn a_marker_covers_only_its_own_set_identifier() {
    let marker = marker("a-app.example.com").weighted("blue", 1);
    let sets = [
        marker,
        app("A").weighted("blue", 1),
        app("A").weighted("green", 1),
    ];
    assert_eq!(unowned(&sets), ["app.example.com A [green]"]);
}

#[test]
fn a_marker_covers_only_its_own_zone() {
    let twin = route53_zone("Z2", "example.com").private();
    let sets = [twin.record("app.example.com", "TXT", &[HERITAGE]), app("A")];
    assert_eq!(
        unowned_in(World::of(&[&aws_zone(), &twin]), &sets),
        ["app.example.com A"]
    );
}

#[test]
fn only_the_heritage_part_makes_a_marker() {
    let with_text = |values: &[&str]| {
        unowned(&[
            marker("a-app.example.com").with("records", values),
            app("A"),
        ])
    };
    assert_eq!(
        with_text(&["external-dns/owner=prod,heritage=external-dns"]),
        NOTHING
    );
    assert_eq!(
        with_text(&["unrelated", r#"heritage=exter""nal-dns"#]),
        NOTHING
    );
    for text in [
        "external-dns/owner=prod",
        "heritage=external-dns-fork",
        "not heritage=external-dns",
    ] {
        assert_eq!(
            with_text(&[text]),
            ["a-app.example.com TXT", "app.example.com A"],
            "{text}"
        );
    }
}

#[test]
fn markers_work_in_cloud_dns_too() {
    let zone = google_zone();
    let world = (World::of(&[&zone]).create(&zone.host("app.example.com"))).serve(
        &zone,
        "a-app.example.com",
        "TXT",
        &[&format!("\"{HERITAGE}\"")],
    );
    assert_eq!(world.findings(), NOTHING);
}

#[test]
fn a_prefix_or_suffix_counts_only_once_it_is_configured() {
    for (prefix, suffix, name) in [
        (Some("txt."), None, "txt.app.example.com"),
        (Some("txt-"), None, "txt-a-app.example.com"),
        (Some("_%{record_type}."), None, "_a.app.example.com"),
        (None, Some("-owner"), "a-app-owner.example.com"),
    ] {
        let sets = [marker(name), app("A")];
        assert_eq!(unowned(&sets), ["app.example.com A"], "{name}");
        let configured = World::of(&[&aws_zone()]).configure(|options| {
            options
                .external_dns
                .txt_prefixes
                .extend(prefix.map(String::from));
            options
                .external_dns
                .txt_suffixes
                .extend(suffix.map(String::from));
        });
        assert_eq!(unowned_in(configured, &sets), NOTHING, "{name}");
    }
}

#[test]
fn a_wildcards_marker_may_have_a_configured_word_for_the_star() {
    let sets = [
        marker("a-any.example.com"),
        aws_zone().host("*.example.com"),
    ];
    assert_eq!(unowned(&sets), ["*.example.com A"]);
    let configured = World::of(&[&aws_zone()])
        .configure(|options| options.external_dns.txt_wildcard_replacement = Some("any".into()));
    assert_eq!(unowned_in(configured, &sets), NOTHING);
}

#[test]
fn a_marker_does_not_hide_a_change_to_a_declared_record() {
    let world = World::of(&[&aws_zone()]).create(&marker("a-app.example.com"));
    assert_eq!(
        world.compare(&app("A"), &app("A").with("ttl", 1)),
        differs(&["ttl"])
    );
}
