//! Polls that take details and tags from requests about many zones.

use serde_json::json;

use super::{requests, settled};
use crate::support::{MAIN, Managed, Postgres, Record, World, Zone, resource, state};

const ZONES: usize = 12;

/// Zones with a comment and a tag, in the state and in the cloud.
fn tagged_zones() -> World {
    let (world, mut resources) = (World::empty(), Vec::new());
    for number in 0..ZONES {
        let (id, name) = (
            format!("Z{number:02}").leak(),
            format!("zone{number}.test").leak(),
        );
        let attributes =
            json!({"zone_id": id, "name": name, "comment": "ours", "tags_all": {"team": "dns"}});
        resources.push(resource(
            "aws_route53_zone",
            &format!("zone{number}"),
            attributes,
        ));
        world.cloud.edit(|estate| {
            Zone::new(id, name).create(estate);
            estate.route53[number]["Comment"] = "ours".into();
            estate.route53[number]["Tags"] = json!({"team": "dns"});
        });
    }
    world.write(MAIN, &state(resources));
    world
}

#[test]
fn a_poll_takes_one_request_a_zone_and_still_finds_changed_details() {
    let world = tagged_zones();
    let daemon = settled(world.serve(&[MAIN]).env("ZONEDRIFT_INTERVAL", "2s").start());
    daemon.wait_for_polls();
    let counts = || {
        [
            "ListResourceRecordSets",
            "GetHostedZone",
            "ListTagsForResource",
        ]
        .map(|each| requests(&world, each))
    };
    let before = counts();
    daemon.wait_for_polls();
    let [listings, details, tags] = std::array::from_fn(|index| counts()[index] - before[index]);
    // On a busy machine a poll can overtake the bulk requests, and then reads the tags itself.
    assert!(
        listings >= 2 * ZONES && details == 0 && tags < listings / 2,
        "{listings}, {details}, {tags}"
    );

    world.cloud.edit(|estate| {
        estate.route53[1]["Comment"] = "theirs".into();
        estate.route53[11]["Tags"]["team"] = "web".into();
    });
    world.delete_zone("Z02");
    daemon.wait_for_findings(
        "open",
        &[
            "changed zone1.test",
            "changed zone11.test",
            "missing zone2.test",
        ],
    );
}

#[test]
fn without_the_permissions_each_zone_is_read_in_full() {
    let world = tagged_zones();
    world.faults(|faults| {
        faults.deny_actions = vec![
            "route53:ListHostedZones".into(),
            "route53:ListTagsForResources".into(),
        ];
    });
    world.scan(&[MAIN]).run().exits(0);
    assert_eq!(
        ["ListTagsForResources", "ListTagsForResource"].map(|each| requests(&world, each)),
        [1, ZONES]
    );

    let daemon = settled(world.serve(&[MAIN]).start());
    daemon.wait_for_log("cannot list zones, so polls take more requests");
    world
        .cloud
        .edit(|estate| estate.route53[1]["Tags"]["team"] = "web".into());
    daemon.wait_for_findings("open", &["changed zone1.test"]);
    daemon.wait_until_complete();
}

#[test]
fn a_scan_reads_tags_ten_at_a_time() {
    let world = tagged_zones();
    world
        .cloud
        .edit(|estate| estate.route53[11]["Tags"]["team"] = "web".into());
    assert_eq!(
        world.scan(&[MAIN]).json().exits(1).findings(),
        ["changed zone11.test"]
    );
    assert_eq!(
        ["ListTagsForResources", "ListTagsForResource"].map(|each| requests(&world, each)),
        [2, 0]
    );
}

#[test]
fn a_zone_whose_count_moved_is_read_before_its_turn() {
    let (world, postgres) = (tagged_zones(), Postgres::running());
    let daemon = settled(
        world
            .serve(&[MAIN])
            .env("DATABASE_URL", postgres.url())
            .start(),
    );
    // As in an account whose round takes hours.
    postgres.query(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS
             $$BEGIN NEW.intervals = 10000; NEW.period = '3h'; NEW.current_until = now() + '3h'; RETURN NEW; END$$;
         CREATE TRIGGER slow BEFORE UPDATE ON sources FOR EACH ROW WHEN (NEW.kind = 'route53_zone') EXECUTE FUNCTION slow()");
    // In id order, as the daemon locks them.
    postgres.query(
        "UPDATE sources SET jitter = 0 WHERE id IN (SELECT id FROM sources ORDER BY id FOR UPDATE)",
    );
    world
        .cloud
        .upsert_record("Z07", Record::a("new.zone7.test", "192.0.2.1").live());
    daemon.wait_for_findings("open", &["unmanaged new.zone7.test"]);
}
