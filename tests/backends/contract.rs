//! What every backend must do.

use serde_json::Value;

use super::{assert_discreet, assert_fails, clean_state, scan, state_with, states_read};
use crate::support::{Daemon, World, items};

/// A running backend, and the means to do to it what Terraform and an administrator would.
pub trait Backend {
    /// What the error says when access is denied, and when the state is absent.
    const DENIED: &str;
    const ABSENT: &str;

    fn start() -> Self;
    /// The `from` and `backend` keys of a `[[state]]`.
    fn config(&self) -> String;
    fn name(&self, workspace: &str) -> String;
    fn put(&self, workspace: &str, state: &str);
    fn lock(&mut self, workspace: &str);
    fn unlock(&mut self, workspace: &str);
    fn deny(&self);
    fn downloads(&self) -> usize;
    /// The requests that would write or lock.
    fn writes(&self) -> Vec<String>;
}

/// Makes a test of each named function below, or of all of them.
macro_rules! contract {
    ($backend:ty) => {
        contract!($backend:
            reading_writes_nothing_and_takes_no_lock,
            workspaces_are_found_and_can_be_excluded,
            a_daemon_follows_locks_changes_and_new_workspaces,
            failures_say_what_to_do_and_keep_secrets,
            a_state_past_the_limit_is_refused
        );
    };
    ($backend:ty: $($test:ident),+) => {
        $(#[test]
        fn $test() {
            super::contract::$test::<$backend>();
        })+
    };
}
pub(super) use contract;

pub fn reading_writes_nothing_and_takes_no_lock<B: Backend>() {
    let (world, backend) = (World::example(), B::start());
    backend.put("default", &state_with("gone"));

    let output = scan(&world, &backend.config()).json().exits(1);
    assert_eq!(output.findings(), ["missing gone.example.com"]);
    assert_eq!(states_read(&output), [backend.name("default")]);
    assert_eq!(backend.downloads(), 1);
    assert_eq!(backend.writes(), [""; 0]);
}

pub fn workspaces_are_found_and_can_be_excluded<B: Backend>() {
    let (world, mut backend) = (World::example(), B::start());
    for workspace in ["default", "prod", "prod-eu", "staging"] {
        backend.put(workspace, &state_with(workspace));
    }
    // A lock is kept beside the states, and must not be taken for one.
    backend.lock("prod");

    let excluding = format!(
        r#"workspaces = "*", exclude = ["{}"]"#,
        backend.name("prod-eu")
    );
    for (choice, wanted) in [
        (r#"workspaces = "prod""#, &["prod"][..]),
        (r#"workspaces = "prod*""#, &["prod", "prod-eu"]),
        (&excluding, &["default", "prod", "staging"]),
    ] {
        let output = scan(&world, &format!("{}, {choice}", backend.config()))
            .json()
            .exits(1);
        let mut names: Vec<_> = wanted
            .iter()
            .map(|workspace| backend.name(workspace))
            .collect();
        names.sort();
        assert_eq!(states_read(&output), names, "{choice}");
    }
    let none = format!(r#"{}, workspaces = "test*""#, backend.config());
    assert_fails(scan(&world, &none), "no state matches");
    assert_eq!(backend.writes(), [""; 0]);
}

pub fn a_daemon_follows_locks_changes_and_new_workspaces<B: Backend>() {
    let (world, mut backend) = (World::example(), B::start());
    backend.put("default", &clean_state());
    let daemon = serve(
        &world,
        &format!(r#"{}, workspaces = "*""#, backend.config()),
    );
    let name = backend.name("default");

    wait_for_state(&daemon, &name, false);
    assert_not_downloaded_again(&daemon, &backend);
    backend.lock("default");
    wait_for_state(&daemon, &name, true);
    backend.put("default", &state_with("gone"));
    backend.unlock("default");
    wait_for_state(&daemon, &name, false);
    daemon.wait_for_findings("open", &["missing gone.example.com"]);

    backend.put("prod", &clean_state());
    wait_for_state(&daemon, &backend.name("prod"), false);
    assert_discreet(&daemon.api("sources").to_string());
    assert_discreet(&daemon.stop().all());
    assert_eq!(backend.writes(), [""; 0]);
}

pub fn failures_say_what_to_do_and_keep_secrets<B: Backend>() {
    let (world, backend) = (World::example(), B::start());
    assert_fails(scan(&world, &backend.config()), B::ABSENT);

    backend.put("default", &clean_state());
    backend.deny();
    assert_fails(scan(&world, &backend.config()), B::DENIED);
}

pub fn a_state_past_the_limit_is_refused<B: Backend>() {
    let (world, backend) = (World::example(), B::start());
    // Where states are compressed, this one is tiny until it is read.
    backend.put("default", &(" ".repeat(3 << 20) + &state_with("gone")));

    let limited =
        |mib| scan(&world, &backend.config()).config(&format!("limits.max_state_mib = {mib}"));
    assert_fails(limited(2), "larger than 2 MiB");
    assert_eq!(limited(4).json().findings(), ["missing gone.example.com"]);
}

pub fn serve<'w>(world: &'w World, state: &str) -> Daemon<'w> {
    world
        .serve(&[])
        .args(["--log-level=debug"])
        .config(&format!("state = [{{ {state} }}]"))
        .start()
}

#[track_caller]
pub fn wait_for_state(daemon: &Daemon<'_>, name: &str, locked: bool) {
    let is_it = |source: &Value| {
        source["id"].as_str().is_some_and(|id| id.ends_with(name))
            && source["healthy"] == true
            && source["locked"] == locked
    };
    let what = format!("{name} with locked = {locked}");
    daemon.wait_for(&what, "sources", |page| {
        items(&page["items"]).iter().any(is_it)
    });
}

#[track_caller]
pub fn assert_not_downloaded_again(daemon: &Daemon<'_>, backend: &impl Backend) {
    daemon.wait_until_complete();
    daemon.wait_for_polls();
    assert_eq!(backend.downloads(), 1);
}
