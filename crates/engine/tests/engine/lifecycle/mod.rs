//! Findings over time. A poll takes a minute and confirming takes two, so a fault that one poll
//! finds opens at the third.

mod announcing;
mod causes;
mod clock;
mod confirming;
mod initial_findings;
mod opening;
mod random;
mod replacing;
mod resolving;
mod troubles;
mod unreadable_sources;

use zonedrift_model::Event;

use crate::support::*;

fn www() -> Resource {
    aws_zone().host("www.example.com")
}

/// A warning.
fn slowed() -> Resource {
    www().with("ttl", 1)
}

/// Critical.
fn redirected() -> Resource {
    www().with("records", ["192.0.2.66"])
}

fn quiet() -> Watch {
    Watch::of(World::of(&[&aws_zone(), &www()]))
}

/// Somebody has put this in the cloud, and the finding about it has just opened.
#[track_caller]
fn opened_by(live: &Resource) -> Watch {
    let mut watch = quiet();
    assert_eq!(
        watch.change(|world| world.create(live)).next_event(),
        (3, Event::Opened)
    );
    watch
}
