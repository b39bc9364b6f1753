use super::*;

/// The names of the sources that are wanted, each with the seconds until then.
fn wanted(watch: &Watch) -> Vec<(String, i64)> {
    let reads = watch.confirming_reads.iter();
    reads
        .map(|(source, at)| (source.name.clone(), at.duration_since(watch.now).as_secs()))
        .collect()
}

fn both_sides_in(seconds: i64) -> Vec<(String, i64)> {
    vec![
        ("main".into(), seconds),
        (aws_zone().listing().source().name, seconds),
    ]
}

#[test]
fn both_sides_are_wanted_when_they_would_confirm_and_only_until_they_are_read() {
    let mut watch = quiet();
    assert_eq!(wanted(&watch), []);
    watch.change(|world| world.create(&slowed())).polls(1);
    assert_eq!(wanted(&watch), both_sides_in(120));
    watch.wait(2).read_clouds().evaluate();
    assert_eq!(wanted(&watch), [("main".into(), 0)]);
    assert_eq!(watch.read_states().evaluate().events(), [Event::Opened]);
    assert_eq!(wanted(&watch), []);
}

#[test]
fn a_resolution_is_confirmed_soon_but_no_source_is_read_without_a_pause() {
    let mut watch = opened_by(&slowed());
    watch
        .change(|world| world.create(&www()))
        .wait(1)
        .read_states()
        .read_clouds();
    watch.now += jiff::SignedDuration::from_secs(1);
    assert_eq!(watch.evaluate().events(), []);
    assert_eq!(wanted(&watch), both_sides_in(14));
}

#[test]
fn a_changed_record_is_confirmed_by_its_name_and_an_unmanaged_one_by_a_listing() {
    let mut watch = quiet();
    watch.change(|world| world.create(&slowed())).polls(1);
    assert_eq!(watch.confirming_names, ["www.example.com"]);

    let mut watch = quiet();
    watch
        .change(|world| world.create(&aws_zone().host("stray.example.com")))
        .polls(1);
    assert_eq!(
        (wanted(&watch), watch.confirming_names),
        (both_sides_in(120), Vec::new())
    );
}
