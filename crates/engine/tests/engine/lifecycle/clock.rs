use super::*;

fn jump(watch: &mut Watch, by_minutes: i64) {
    watch.wait(by_minutes);
    watch.known.clock_jumped_at = Some(watch.now);
}

#[test]
fn a_clock_that_jumps_neither_confirms_a_finding_nor_puts_that_off() {
    for by_minutes in [60, -60] {
        let mut watch = quiet();
        watch.change(|world| world.create(&slowed())).polls(1);
        jump(&mut watch, by_minutes);
        assert_eq!(watch.evaluate().events(), [], "{by_minutes}");
        assert_eq!(watch.next_event(), (2, Event::Opened), "{by_minutes}");
    }
}

#[test]
fn a_jump_forward_does_not_make_an_apply_look_stuck() {
    let mut watch = quiet();
    watch
        .lock("main")
        .change(|world| world.create(&slowed()))
        .polls(1);
    jump(&mut watch, 60);
    assert_eq!(watch.polls(10).events(), []);
}
