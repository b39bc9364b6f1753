//! Alerts about findings that another causes.

use serde_json::json;
use zonedrift_engine::lifecycle::{Effects, Route};
use zonedrift_model::Silence;

use super::*;

const ZONE_OPENED: &str = "pager: Opened example.com";

/// The zone is in the state `main`, and its record in `app`. Only causes go to the pager.
fn paging() -> Watch {
    let mut watch = Watch::of(
        World::of(&[&aws_zone()])
            .declare_in("app", &www())
            .create(&www()),
    );
    watch.policy.routes = vec![Route {
        effects: Effects::CauseOnly,
        ..route("pager")
    }];
    watch
}

fn delete_zone(watch: &mut Watch) -> &mut Watch {
    watch.change(|world| world.delete(&aws_zone()))
}

#[test]
fn an_effect_pages_only_where_its_cause_does_not() {
    let mut watch = paging();
    watch.policy.routes.push(Route {
        effects: Effects::CauseOnly,
        matcher: matcher(json!({"state": "app"})),
        ..route("app")
    });
    watch.policy.routes.push(route("hook"));
    assert_eq!(
        delete_zone(&mut watch).polls(5).alerts(),
        [
            "app: Opened www.example.com A",
            "hook: Opened example.com",
            "hook: Opened www.example.com A",
            ZONE_OPENED,
        ]
    );
}

#[test]
fn an_unreadable_state_does_not_set_the_effects_loose() {
    let mut watch = paging();
    assert_eq!(delete_zone(&mut watch).polls(3).alerts(), [ZONE_OPENED]);
    for _ in 0..3 {
        let changes = watch
            .wait(1)
            .read_states()
            .read_clouds()
            .fail(&state("main"))
            .evaluate();
        assert_eq!(changes.alerts(), NOTHING);
    }
    assert_eq!(watch.polls(3).alerts(), NOTHING);
}

#[test]
fn a_lock_that_holds_the_cause_delays_an_effect_only_briefly() {
    let mut watch = paging();
    assert_eq!(delete_zone(watch.lock("main")).polls(3).alerts(), NOTHING);
    assert_eq!(watch.polls(1).alerts(), ["pager: Opened www.example.com A"]);
}

#[test]
fn acknowledging_or_silencing_the_cause_covers_its_effects() {
    let mut watch = paging();
    watch.policy.routes = vec![Route {
        remind_after: Some(minutes(5)),
        ..route("ops")
    }];
    delete_zone(&mut watch).polls(3);
    assert_eq!(watch.polls(5).alerts().len(), 2);

    let set_acknowledged = |watch: &mut Watch, is_acknowledged| {
        let cause = watch
            .known
            .active
            .iter_mut()
            .find(|each| each.finding().caused_by.is_none())
            .unwrap();
        cause.acknowledged = is_acknowledged;
        cause.finding().id.clone()
    };
    set_acknowledged(&mut watch, true);
    assert_eq!(watch.polls(10).alerts(), NOTHING);

    let id = set_acknowledged(&mut watch, false);
    let (comment, created_by) = Default::default();
    watch.known.silences.push(Silence {
        id: 1,
        matcher: matcher(json!({"id": id})),
        comment,
        created_by,
        created_at: NOW,
        expires_at: in_days(1).unwrap(),
    });
    assert_eq!(watch.polls(10).alerts(), NOTHING);
}
