//! Logs and signals.

use nix::sys::signal::Signal;
use serde_json::Value;
use zonedrift_fakecloud::Service;

use crate::support::{MAIN, Record, World, eventually};

#[test]
fn json_logs_are_one_object_a_line() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world
        .serve(&[MAIN, "absent.tfstate"])
        .args(["--log-format", "json"])
        .start();
    daemon.wait_for_log("finding opened");
    let output = daemon.signal(Signal::SIGINT).exits(0);
    assert_eq!(output.stdout, "");

    let lines: Vec<Value> = output
        .stderr
        .lines()
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    for line in &lines {
        assert!(
            ["timestamp", "level", "message"]
                .iter()
                .all(|key| line[key].is_string()),
            "{line}"
        );
    }
    let about = |message| {
        lines
            .iter()
            .find(|line| line["message"] == message)
            .expect(message)
    };
    assert_eq!(about("finding opened")["about"], "www.example.com A");
    assert_eq!(about("cannot read a source")["source"], "absent.tfstate");
}

#[test]
fn a_cloud_that_hangs_is_not_called_clean_and_does_not_hold_up_sigterm() {
    let world = World::example();
    world.faults(|faults| faults.hang = true);
    let daemon = world.serve(&[MAIN]).start();
    eventually("a request to Route 53", || {
        (world.cloud.requests(Service::Route53) > 0)
            .then_some(())
            .ok_or("none".into())
    });
    assert_eq!(daemon.api("findings?status=open")["complete"], false);
    assert_eq!(daemon.get("/healthz").status, 200);
    daemon.signal(Signal::SIGTERM).exits(0);
}
