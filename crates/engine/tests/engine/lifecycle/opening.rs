use zonedrift_model::Event::{Opened, Updated, Worsened};
use zonedrift_model::{Severity, Status};

use super::*;

#[test]
fn a_fault_is_pending_then_opens_once() {
    let mut watch = quiet();
    assert_eq!(
        watch
            .change(|world| world.create(&slowed()))
            .polls(2)
            .alerts(),
        NOTHING
    );
    assert_eq!(watch.only().status(), Status::Pending);
    assert_eq!(watch.polls(1).alerts(), ["ops: Opened www.example.com A"]);
    assert!(
        watch.polls(5).0.is_empty(),
        "nothing new, so nothing to write"
    );
}

#[test]
fn waiting_is_not_evidence_and_neither_is_one_side() {
    let sides: [fn(&mut Watch) -> &mut Watch; 2] = [Watch::read_states, Watch::read_clouds];
    for [first, second] in [sides, [sides[1], sides[0]]] {
        let mut watch = quiet();
        watch.change(|world| world.create(&slowed())).polls(2);
        assert_eq!(watch.wait(60).evaluate().events(), []);
        assert_eq!(first(&mut watch).evaluate().events(), []);
        assert_eq!(second(&mut watch).evaluate().events(), [Opened]);
    }
}

#[test]
fn an_apply_that_is_caught_halfway_vanishes_silently() {
    let mut watch = quiet();
    watch.change(|world| world.create(&slowed())).polls(2);
    let changes = watch.change(|world| world.redeclare(&slowed())).polls(5);
    assert_eq!(
        (
            changes.events().len(),
            changes.alerts().len(),
            watch.known.active.len()
        ),
        (0, 0, 0)
    );
}

#[test]
fn applies_in_a_row_do_not_confirm_one_another() {
    let mut watch = quiet();
    for ttl in 1..10 {
        let (landed, under_way) = (www().with("ttl", ttl), www().with("ttl", ttl + 1));
        watch.change(|world| world.redeclare(&landed).create(&under_way));
        assert_eq!(watch.polls(1).events(), []);
    }
    assert_eq!(watch.next_event(), (2, Opened));
}

#[test]
fn a_lock_holds_a_finding_until_it_is_released() {
    let mut watch = quiet();
    assert_eq!(
        watch
            .lock("main")
            .change(|world| world.create(&slowed()))
            .polls(20)
            .events(),
        []
    );
    assert_eq!(watch.unlock("main").next_event(), (1, Opened));
}

#[test]
fn a_lock_holds_only_up_to_the_limit_however_often_it_is_taken() {
    let mut stuck = quiet();
    assert_eq!(
        stuck
            .lock("main")
            .change(|world| world.create(&slowed()))
            .next_event(),
        (30, Opened)
    );

    let mut busy = quiet();
    busy.change(|world| world.create(&slowed()));
    let opened_at = (1..60).find(|_| busy.lock("main").polls(1).events() == [Opened]);
    assert_eq!(opened_at, Some(33));
}

#[test]
fn another_states_lock_holds_only_what_that_state_could_be_causing() {
    let world = World::of(&[&aws_zone(), &www()]).create(&google_zone());
    let mut watch = Watch::of(world.declare_in("other", &google_zone()));
    watch.change(|world| {
        world
            .create(&slowed())
            .create(&aws_zone().host("new.example.com"))
    });
    assert_eq!(
        watch.lock("other").polls(10).alerts(),
        ["ops: Opened www.example.com A"]
    );
    assert_eq!(
        watch.unlock("other").polls(1).alerts(),
        ["ops: Opened new.example.com A"]
    );
}

#[test]
fn a_check_across_sources_waits_for_an_apply_to_its_zone() {
    let link = aws_zone().record("link.example.com", "CNAME", &["www.example.com"]);
    let mut watch = Watch::of(World::of(&[&aws_zone(), &link, &www()]));
    watch
        .lock("main")
        .change(|world| world.forget(&www()).delete(&www()));
    assert_eq!(watch.polls(10).events(), []);
    assert_eq!(
        watch.unlock("main").polls(1).alerts(),
        ["ops: Opened link.example.com CNAME"]
    );
}

#[test]
fn getting_worse_is_confirmed_before_it_alerts() {
    let mut watch = opened_by(&slowed());
    let changes = watch.change(|world| world.create(&redirected())).polls(2);
    assert_eq!(
        (changes.events(), changes.alerts().len()),
        (vec![Updated], 0)
    );
    assert_eq!(watch.only().confirmed, Some(Severity::Warning));
    let changes = watch.polls(1);
    assert_eq!(changes.events(), [Worsened]);
    assert_eq!(changes.alerts(), ["ops: Worsened www.example.com A"]);
}

#[test]
fn a_brief_escalation_a_new_value_and_an_improvement_send_no_alert() {
    let mut watch = opened_by(&slowed());
    for live in [redirected(), slowed(), www().with("ttl", 2)] {
        let changes = watch.change(|world| world.create(&live)).polls(2);
        assert_eq!(
            (changes.events(), changes.alerts().len()),
            (vec![Updated], 0)
        );
    }
    let mut watch = opened_by(&redirected());
    assert_eq!(
        watch
            .change(|world| world.create(&slowed()))
            .polls(5)
            .alerts(),
        NOTHING
    );
    assert_eq!(
        watch
            .change(|world| world.create(&redirected()))
            .polls(3)
            .events(),
        [Updated, Worsened]
    );
}
