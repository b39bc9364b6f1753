//! Files, with workspaces and locks as the `local` backend keeps them.

use std::fs;
use std::path::Path;

use super::contract::{serve, wait_for_state};
use super::fake::LOCK_INFO;
use super::{assert_fails, clean_state, scan, state_with, states_read};
use crate::support::World;

const DEFAULT: &str = "dns/terraform.tfstate";
const PROD: &str = "dns/terraform.tfstate.d/prod/terraform.tfstate";

fn put(world: &World, path: &str, content: &str) {
    fs::create_dir_all(world.path(path).parent().expect("a folder")).expect("a writable folder");
    world.write(path, content);
}

#[test]
fn reading_writes_nothing_and_takes_no_lock() {
    let world = World::example();
    put(&world, DEFAULT, &state_with("gone"));
    // A lock file that came and went would change the folder's time.
    let modified = |path: &Path| {
        fs::metadata(path)
            .and_then(|each| each.modified())
            .expect("a time")
    };
    let times = || ["dns", DEFAULT].map(|path| modified(&world.path(path)));
    let before = times();

    assert_eq!(states_read(&world.scan(&[DEFAULT]).json()), [DEFAULT]);
    assert_eq!(times(), before);
}

#[test]
fn folders_patterns_and_workspaces_find_states_and_nothing_else() {
    let world = World::example();
    put(&world, DEFAULT, &state_with("default"));
    put(&world, PROD, &state_with("prod"));
    put(&world, "dns/terraform.tfstate.backup", &state_with("old"));
    put(
        &world,
        "dns/.terraform/terraform.tfstate",
        r#"{"version": 3, "backend": {"type": "s3"}}"#,
    );

    for (state, wanted) in [
        (r#"from = "dns""#, &[DEFAULT, PROD][..]),
        (r#"from = "tfstate://dns/*""#, &[DEFAULT]),
        (
            r#"from = "dns/terraform.tfstate", workspaces = "*""#,
            &[DEFAULT, PROD],
        ),
        (
            r#"from = "dns/terraform.tfstate", workspaces = "prod""#,
            &[PROD],
        ),
    ] {
        assert_eq!(states_read(&scan(&world, state).json()), wanted, "{state}");
    }
    assert_fails(world.scan(&["web/*.tfstate"]), "no state matches");
}

#[test]
fn a_lock_file_is_noticed() {
    let (world, lock) = (World::example(), "dns/.terraform.tfstate.lock.info");
    put(&world, DEFAULT, &clean_state());
    put(&world, lock, LOCK_INFO);
    let daemon = serve(&world, &format!(r#"from = "{DEFAULT}""#));

    wait_for_state(&daemon, DEFAULT, true);
    fs::remove_file(world.path(lock)).expect("a writable folder");
    wait_for_state(&daemon, DEFAULT, false);
}
