//! Zones in which every record is a finding: one in five has changed, and the rest are unmanaged.

use crate::support::{Managed, Record, World, Zone};

const STATES: usize = 5;
const ZONES_PER_STATE: usize = 4;
const RECORDS_PER_ZONE: usize = 5000;
pub const FINDINGS: usize = STATES * ZONES_PER_STATE * RECORDS_PER_ZONE;

/// Returns the names of the states.
pub fn create(world: &World) -> Vec<String> {
    let state = |state: usize| {
        let numbers = (0..ZONES_PER_STATE).map(|each| state * ZONES_PER_STATE + each);
        let declared = Vec::from_iter(numbers.clone().map(|number| zone(number, 5, "192.0.2")));
        let name = format!("team{state}.tfstate");
        world.apply(
            &name,
            &Vec::from_iter(declared.iter().map(|zone| zone as &dyn Managed)),
        );
        world
            .cloud
            .edit(|live| numbers.for_each(|each| zone(each, 1, "203.0.113").create(live)));
        name
    };
    (0..STATES).map(state).collect()
}

fn zone(number: usize, step: usize, network: &str) -> Zone {
    let name: &str = format!("zone{number:02}.example.com").leak();
    let hosts = (number * RECORDS_PER_ZONE..)
        .take(RECORDS_PER_ZONE)
        .step_by(step);
    let record = |host| {
        Record::a(
            &format!("host-{host}.{name}"),
            &format!("{network}.{}", host % 250),
        )
    };
    hosts.map(record).fold(
        Zone::new(format!("Z0BENCH{number:02}").leak(), name),
        Zone::with,
    )
}
