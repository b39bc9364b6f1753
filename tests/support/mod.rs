//! The harness. Tests are plain blocking functions; the fakes run on a runtime in the background.
//!
//! No test sleeps or asserts on elapsed time. It waits for a condition with [`eventually`], and
//! shows that something does not happen with [`Daemon::wait_for_polls`].

mod budget;
mod daemon;
mod estate;
pub mod events;
mod postgres;
mod program;
mod scripted;
mod world;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use budget::excess_over_budget;
pub use daemon::{Daemon, Response};
pub use estate::{
    Certificate, GoogleZone, Managed, Record, RecordsIn, ValidatedCertificate, Zone, resource,
    state, state_of,
};
use nix::unistd::{User, geteuid};
pub use postgres::Postgres;
pub use program::{Output, Program};
pub use scripted::Scripted;
use serde_json::Value;
use tokio::runtime::Runtime;
pub use world::{MAIN, World, ZONE};

/// Only a failing test waits this long, so it can allow for a very busy machine.
const DEADLINE: Duration = Duration::from_secs(90);

/// Polls until `check` succeeds. Its error says what it saw instead, for the failure message.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match check() {
            Ok(value) => return value,
            Err(seen) if began.elapsed() > DEADLINE => {
                panic!("gave up waiting for {what}; last saw: {seen}")
            }
            Err(_) => std::thread::sleep(Duration::from_millis(40)),
        }
    }
}

#[track_caller]
pub fn assert_contains(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "{unwanted:?} is in:\n{text}");
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array()
        .unwrap_or_else(|| panic!("{list} is not a list"))
}

#[track_caller]
pub fn text(string: &Value) -> &str {
    string
        .as_str()
        .unwrap_or_else(|| panic!("{string} is not a string"))
}

/// A list of findings as sorted lines such as `changed www.example.com`.
#[track_caller]
pub fn headings(findings: &Value) -> Vec<String> {
    let heading = |finding: &Value| {
        format!(
            "{} {}",
            text(&finding["kind"]),
            finding["name"].as_str().unwrap_or_default()
        )
    };
    let mut headings: Vec<_> = items(findings).iter().map(heading).collect();
    headings.sort();
    headings
}

/// The program under test.
pub fn binary() -> PathBuf {
    std::env::var_os("ZONEDRIFT_BIN").map_or(env!("CARGO_BIN_EXE_zonedrift").into(), PathBuf::from)
}

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime"));
    RUNTIME.block_on(future)
}

/// The user and group ids of `nobody`, or `None` if the tests already run as an ordinary user.
fn ordinary_user() -> Option<(u32, u32)> {
    geteuid().is_root().then(|| {
        let user = User::from_name("nobody")
            .ok()
            .flatten()
            .expect("a user named nobody");
        (user.uid.as_raw(), user.gid.as_raw())
    })
}
