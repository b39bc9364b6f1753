//! How the clouds are read: completely, sparingly, and without ever writing.

use zonedrift_fakecloud::Service;

use crate::support::{Certificate, GoogleZone, MAIN, Record, World, ZONE, Zone};

const AWS: [Service; 4] = [Service::Route53, Service::Acm, Service::Sts, Service::S3];
const GOOGLE: [Service; 3] = [
    Service::CloudDns,
    Service::Compute,
    Service::CertificateManager,
];

fn contacted(world: &World) -> Vec<Service> {
    AWS.into_iter()
        .chain(GOOGLE)
        .filter(|&service| world.cloud.requests(service) > 0)
        .collect()
}

#[test]
fn ten_thousand_records_take_at_most_39_requests() {
    let record = |number| Record::a(&format!("host{number:04}.example.com"), "192.0.2.1");
    let zone = (0..10_000)
        .map(record)
        .fold(Zone::new(ZONE, "example.com"), Zone::with);
    let world = World::empty();
    world.apply(MAIN, &[&zone]);
    world.edit_record(record(9_999).ttl(60));

    let output = world.scan(&[MAIN]).json().exits(1);
    assert_eq!(output.findings(), ["changed host9999.example.com"]);
    assert_eq!(
        output.report()["summary"]["resources"]["aws_route53_record"],
        10_000
    );
    let requests = world.cloud.requests(Service::Route53);
    assert!(requests <= 39, "{requests} requests");
}

#[test]
fn a_zone_is_read_once_however_many_states_touch_it() {
    let world = World::example();
    world.scan(&[MAIN]).run().exits(0);
    let for_one_state = world.cloud.requests(Service::Route53);

    world.write("copy.tfstate", &world.read(MAIN));
    assert_eq!(
        world.scan(&[MAIN, "copy.tfstate"]).json().report()["summary"]["states"],
        2
    );
    assert_eq!(world.cloud.requests(Service::Route53), 2 * for_one_state);
}

#[test]
fn a_page_break_inside_a_weighted_group_loses_no_sibling() {
    let sibling = |id, weight| Record::a("api.example.com", "192.0.2.1").weighted(id, weight);
    let siblings = ["a", "b", "c", "d", "e"].map(|id| sibling(id, 10));
    let world = World::empty();
    world.apply(
        MAIN,
        &[&siblings
            .into_iter()
            .fold(Zone::new(ZONE, "example.com"), Zone::with)],
    );
    world.edit_record(sibling("d", 0));

    for page_size in [1, 3] {
        world.faults(|faults| faults.page_size = Some(page_size));
        let output = world.scan(&[MAIN]).json().exits(1);
        assert_eq!(output.findings(), ["changed api.example.com"]);
        assert_eq!(output.report()["findings"][0]["set_identifier"], "d");
    }
}

#[test]
fn a_throttled_request_is_retried_in_every_service() {
    let world = World::example();
    world.apply(
        "acm.tfstate",
        &[&Certificate {
            region: "us-east-1",
        }],
    );
    world.apply(
        "google.tfstate",
        &[&GoogleZone {
            project: "example-prod",
        }],
    );
    world.upload("states/main.tfstate", &world.read(MAIN));
    for state in [
        MAIN,
        "acm.tfstate",
        "google.tfstate",
        "s3://states/main.tfstate",
    ] {
        let before = world.cloud.throttled();
        world.faults(|faults| faults.throttle_next = 2);
        world.scan(&[state]).run().exits(0);
        assert_eq!(world.cloud.throttled(), before + 2, "{state}");
    }
}

#[test]
fn a_passing_server_error_is_retried() {
    let world = World::example();
    world.faults(|faults| faults.fail_next = 2);
    world.scan(&[MAIN]).run().exits(0);
    world.faults(|faults| assert_eq!(faults.fail_next, 0));
}

#[test]
fn a_state_is_read_from_s3() {
    let world = World::example();
    world.upload("states/env:/prod/dns.tfstate", &world.read(MAIN));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));

    let output = world
        .scan(&["s3://states/env:/prod/dns.tfstate"])
        .json()
        .exits(1);
    assert_eq!(output.findings(), ["changed www.example.com"]);
    assert_eq!(
        output.report()["findings"][0]["state"],
        "s3://states/env:/prod/dns.tfstate"
    );
}

#[test]
fn nothing_is_written_to_any_cloud_even_when_there_is_drift() {
    let world = World::empty();
    let (certificate, google) = (
        Certificate {
            region: "us-east-1",
        },
        GoogleZone {
            project: "example-prod",
        },
    );
    world.apply(MAIN, &[&World::example_zone(), &certificate, &google]);
    world.upload("states/main.tfstate", &world.read(MAIN));
    world.delete_record("www.example.com", "A");

    world.scan(&["s3://states/main.tfstate"]).run().exits(1);
    assert_eq!(
        contacted(&world),
        [
            Service::Route53,
            Service::Acm,
            Service::Sts,
            Service::S3,
            Service::CloudDns
        ]
    );
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn a_cloud_that_no_state_mentions_is_never_contacted() {
    let world = World::example();
    world.scan(&[MAIN]).run().exits(0);
    assert_eq!(contacted(&world), [Service::Route53, Service::Sts]);

    let world = World::empty();
    world.apply(
        MAIN,
        &[&GoogleZone {
            project: "example-prod",
        }],
    );
    world.scan(&[MAIN]).run().exits(0);
    assert_eq!(contacted(&world), [Service::CloudDns]);
}
