//! The Postgres that `serve` runs when there is no `DATABASE_URL`.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};

use nix::sys::signal::Signal;

use crate::support::{MAIN, Record, World, assert_contains, assert_lacks};

/// Postgres removes this file as it stops.
const PID_FILE: &str = "postgres/data/postmaster.pid";

#[test]
fn it_works_under_a_private_parent_and_a_path_too_long_for_a_socket() {
    let world = World::example();
    // Under root, the server runs as another user, who may not enter this.
    DirBuilder::new()
        .mode(0o700)
        .create(world.path("private"))
        .unwrap();
    let data = world
        .path("private")
        .join("long name ".repeat(12))
        .join("data");
    let daemon = world
        .serve(&[MAIN])
        .args(["--data-dir", data.to_str().unwrap()])
        .start();
    daemon.wait_until_complete();
    assert!(data.join(PID_FILE).exists());
    assert_eq!(
        fs::metadata(world.path("private")).unwrap().mode() & 0o777,
        0o700
    );

    daemon.stop();
    assert!(
        !data.join(PID_FILE).exists(),
        "Postgres outlived the daemon"
    );
}

#[test]
fn a_relative_data_dir_is_under_the_working_folder() {
    let world = World::example();
    let daemon = world
        .serve(&[MAIN])
        .args(["--data-dir", "var/zonedrift"])
        .start();
    daemon.wait_until_complete();
    assert!(world.path("var/zonedrift").join(PID_FILE).exists());
}

#[test]
fn it_works_for_an_ordinary_user() {
    let world = World::example();
    let daemon = world
        .serve(&[MAIN])
        .args(["--data-dir", "mine"])
        .unprivileged()
        .start();
    daemon.wait_until_complete();
    assert_ne!(fs::metadata(world.path("mine")).unwrap().uid(), 0);
    daemon.stop();
}

#[test]
fn a_daemon_that_was_killed_starts_again_with_what_it_knew() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for_log("sent a message");
    let before = daemon.api("findings")["items"][0].take();
    daemon.signal(Signal::SIGKILL);

    let daemon = world.serve(&[MAIN]).start();
    let after = daemon.api("findings")["items"][0].take();
    assert_eq!(after["status"], "open");
    assert_eq!(after["first_seen"], before["first_seen"]);
    assert_lacks(&world.flush_slack()[1..].concat(), "www.example.com");
}

#[test]
fn a_second_daemon_on_the_same_folder_refuses_and_leaves_the_first_alone() {
    let world = World::example();
    let first = world.serve(&[MAIN]).start();
    let server = || {
        world
            .read(&format!("data/{PID_FILE}"))
            .lines()
            .next()
            .map(str::to_owned)
    };
    let before = server();

    let second = world.serve(&[MAIN]).run().exits(2);
    assert_contains(&second.stderr, "another zonedrift is using the data folder");
    first.wait_until_complete();
    assert_eq!(server(), before);
}

#[test]
fn a_pid_file_that_a_power_cut_left_empty_or_naming_another_server_is_cleared() {
    let world = World::example();
    let other = world.serve(&[MAIN]).args(["--data-dir", "other"]).start();
    other.wait_until_complete();
    let run = || {
        let daemon = world.serve(&[MAIN]).start();
        daemon.wait_until_complete();
        daemon.stop();
    };
    run();
    for left in [String::new(), world.read(&format!("other/{PID_FILE}"))] {
        world.write(&format!("data/{PID_FILE}"), &left);
        run();
    }
    other.stop();
}

#[test]
fn without_postgres_the_error_says_how_to_install_it() {
    let world = World::example();
    fs::create_dir(world.path("empty")).unwrap();
    let output = world
        .serve(&[MAIN])
        .args(["--postgres-bin", "empty"])
        .run()
        .exits(2);
    assert_contains(&output.stderr, "sudo apt-get install postgresql");
    assert_contains(&output.stderr, "DATABASE_URL");
}

#[test]
fn in_kubernetes_a_forgotten_database_url_is_an_error() {
    let world = World::example();
    let serve = world
        .zonedrift("serve")
        .args(["--from", MAIN, "--listen", "127.0.0.1:0"]);
    let output = serve
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .run()
        .exits(2);
    assert_contains(&output.stderr, "DATABASE_URL is not set");
}
