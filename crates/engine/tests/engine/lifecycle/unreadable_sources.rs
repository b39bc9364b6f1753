use zonedrift_model::Event::{Opened, Resolved};
use zonedrift_model::Part;
use zonedrift_model::Resolution::{CloudRestored, ConditionCleared};

use super::*;

#[test]
fn an_open_finding_stands_as_it_was_while_either_side_is_unread() {
    for part in [state("main"), aws_zone().listing()] {
        let mut watch = opened_by(&slowed());
        let before = watch.only().detection.clone();
        let changes = watch
            .change(|world| world.deny(part.clone()).create(&www()))
            .polls(10);
        assert_eq!(
            (changes.0.len(), changes.events().len()),
            (1, 0),
            "marked stale, once"
        );
        assert!(watch.only().stale && watch.only().detection == before);
        assert_eq!(
            watch.change(|world| world.allow(&part)).next_event().1,
            Resolved(CloudRestored)
        );
    }
}

#[test]
fn a_pending_finding_is_neither_opened_nor_withdrawn() {
    let (mut watch, listing) = (quiet(), aws_zone().listing());
    watch.change(|world| world.create(&slowed())).polls(1);
    assert_eq!(
        watch
            .change(|world| world.deny(listing.clone()))
            .polls(10)
            .events(),
        []
    );
    assert!(watch.only().stale);
    assert_eq!(
        watch.change(|world| world.allow(&listing)).next_event(),
        (1, Opened)
    );
    assert!(!watch.only().stale);
}

#[test]
fn any_unread_state_might_own_a_stray_record() {
    let mut watch = opened_by(&aws_zone().host("stray.example.com"));
    watch.change(|world| world.declare_in("other", &www()).deny(state("other")));
    assert_eq!(watch.polls(10).events(), []);
    assert!(watch.only().stale);
}

#[test]
fn a_dangling_record_in_a_shared_zone_outlasts_the_zones_details() {
    let zone = aws_zone();
    let link = zone.record("link.example.com", "CNAME", &["www.example.com"]);
    let mut watch = Watch::of(World::default().create(&zone).apply(&link).apply(&www()));
    assert_eq!(
        watch
            .change(|world| world.forget(&www()).delete(&www()))
            .next_event()
            .1,
        Opened
    );
    assert_eq!(
        watch
            .change(|world| world.deny(zone.details()))
            .polls(10)
            .events(),
        []
    );
    watch.change(|world| world.allow(&zone.details()).apply(&www()));
    assert_eq!(watch.next_event().1, Resolved(ConditionCleared));
}

#[test]
fn a_failing_state_withholds_stray_records_only_where_it_had_something() {
    let elsewhere = google_zone();
    let strays = [
        aws_zone().host("stray.example.com"),
        elsewhere.host("stray2.example.com"),
    ];
    let pending_after = |lose: for<'a> fn(&'a mut Watch, &Part) -> &'a mut Watch| {
        let world = World::of(&[&aws_zone(), &www()])
            .declare_in("other", &elsewhere)
            .create(&elsewhere);
        let mut watch = Watch::of(world);
        watch
            .change(|world| strays.iter().fold(world, World::create))
            .wait(1)
            .read_states()
            .read_clouds();
        lose(&mut watch, &state("other")).evaluate();
        Vec::from_iter(watch.known.active.iter().map(|each| each.finding().title()))
    };
    assert_eq!(pending_after(Watch::fail), ["stray.example.com A"]);
    assert_eq!(
        pending_after(Watch::lose),
        NOTHING,
        "a state that is only late is waited for"
    );
}
