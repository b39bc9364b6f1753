use super::*;

const BOTH: [&str; 2] = [
    "ops: Opened www.example.com A (existing)",
    "ops: Opened www.example.org A (existing)",
];

/// The state `other`, in the other cloud, whose one record is missing.
fn with_other_state(world: World) -> World {
    let zone = cloud_dns_zone("org", "example.org");
    world
        .create(&zone)
        .declare_in("other", &zone)
        .declare_in("other", &zone.host("www.example.org"))
}

fn first_run() -> Watch {
    Watch::first_run(with_other_state(World::of(&[&aws_zone()]).declare(&www())))
}

#[test]
fn the_findings_of_a_first_run_open_together_and_later_ones_alone() {
    let mut watch = first_run();
    assert_eq!(watch.lock("other").polls(4).alerts(), NOTHING);
    assert_eq!(watch.unlock("other").polls(1).alerts(), BOTH);
    let changes = watch
        .change(|world| world.create(&aws_zone().host("new.example.com")))
        .polls(3);
    assert_eq!(changes.alerts(), ["ops: Opened new.example.com A"]);
}

#[test]
fn a_first_run_is_not_over_while_a_source_has_yet_to_be_read() {
    let mut watch = first_run();
    assert_eq!(watch.read_states().evaluate().alerts(), NOTHING);
    assert_eq!(watch.polls(3).alerts(), BOTH);
}

#[test]
fn one_held_finding_keeps_the_digest_waiting_only_so_long() {
    let mut watch = first_run();
    assert_eq!(watch.read_states().lock("other").polls(7).alerts(), NOTHING);
    assert_eq!(watch.polls(2).alerts(), BOTH[..1]);
}

#[test]
fn an_unreadable_source_does_not_keep_the_digest_waiting() {
    let mut watch = first_run();
    assert_eq!(
        watch
            .change(|world| world.deny(state("other")))
            .polls(3)
            .alerts(),
        BOTH[..1]
    );
}

#[test]
fn a_new_state_makes_a_digest_and_does_not_hold_up_the_others() {
    let mut watch = quiet();
    watch.change(|world| world.create(&slowed())).polls(1);
    assert_eq!(
        watch.change(with_other_state).polls(2).alerts(),
        ["ops: Opened www.example.com A"]
    );
    assert_eq!(watch.polls(1).alerts(), BOTH[1..]);
}
