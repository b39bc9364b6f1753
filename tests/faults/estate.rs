//! The records in the fake cloud and in the states, kept in step with the timeline.

use std::net::Ipv4Addr;

use serde_json::json;
use zonedrift_fakecloud::Role;

use super::events::Bus;
use super::truth::{HOME, PROD, Slot, SlotId, Timeline, ZONES};
use crate::support::events::{object_created, record_change};
use crate::support::{Managed, Program, Record, World, Zone, resource, state};

pub const SECRET: &str = "planted-state-secret";
/// Of each account, a second. Unchecked, the replicas would ask for more.
pub const BUDGET: u32 = 7;

pub struct Estate<'w> {
    world: &'w World,
    /// By zone.
    slots: Vec<Vec<Slot>>,
    torn: Option<usize>,
    applies: u32,
    bus: Bus<'w>,
    pub timeline: Timeline,
}

impl<'w> Estate<'w> {
    pub fn create(world: &'w World, slots: &[Slot], seed: u64) -> Self {
        world.cloud.edit(|cloud| {
            cloud.roles.push(Role {
                arn: format!("arn:aws:iam::{PROD}:role/reader"),
                external_id: None,
                trusts: Some(HOME.into()),
                session_seconds: None,
            });
            cloud.faults.page_size = Some(slots.len() / 2);
            for zone in &ZONES {
                Zone::new(zone.id, zone.name).create(cloud);
                cloud.route53.last_mut().expect("the new zone")["Account"] = json!(zone.account);
            }
        });
        let mut estate = Self {
            world,
            slots: vec![slots.to_vec(); ZONES.len()],
            torn: None,
            applies: 0,
            bus: Bus::new(world, seed),
            timeline: Timeline::default(),
        };
        for zone in 0..ZONES.len() {
            for (index, slot) in slots.iter().enumerate() {
                estate.edit(SlotId { zone, index }, slot.live);
            }
            estate.upload_state(zone);
        }
        estate
    }

    pub fn edit(&mut self, id: SlotId, live: Option<u32>) {
        self.timeline.begin_change(
            id,
            Slot {
                live,
                ..self.slots[id.zone][id.index]
            }
            .drift(),
        );
        self.set_live(id, live);
        self.timeline.end_change(id);
    }

    pub fn begin_apply(&mut self, ids: &[SlotId]) {
        ids.iter()
            .for_each(|&id| self.timeline.begin_change(id, None));
        self.applies += 1;
        let lock = json!({"ID": format!("apply-{}", self.applies), "Who": "ci@runner"});
        self.world
            .upload(&lock_object(ids[0].zone), &lock.to_string());
    }

    pub fn end_apply(&mut self, ids: &[SlotId]) {
        self.world
            .cloud
            .edit(|cloud| drop(cloud.objects.remove(&lock_object(ids[0].zone))));
        ids.iter().for_each(|&id| self.timeline.end_change(id));
    }

    pub fn set_live(&mut self, id: SlotId, live: Option<u32>) {
        self.slots[id.zone][id.index].live = live;
        self.world.cloud.edit(|cloud| match live {
            Some(value) => cloud.upsert_record(ZONES[id.zone].id, record(id, value).live()),
            None => cloud.delete_record(ZONES[id.zone].id, &id.name(), "A"),
        });
        // The other account's rule is broken, so its changes are found by polls alone.
        if ZONES[id.zone].account == HOME {
            let action = if live.is_some() { "UPSERT" } else { "DELETE" };
            self.bus.send(record_change(
                "somebody",
                ZONES[id.zone].id,
                action,
                &record(id, live.unwrap_or_default()).live(),
            ));
        }
    }

    pub fn set_declared(&mut self, id: SlotId, declared: Option<u32>) {
        self.slots[id.zone][id.index].declared = declared;
        self.upload_state(id.zone);
    }

    /// Mends the state that was torn before.
    pub fn set_torn(&mut self, zone: Option<usize>) {
        let before = std::mem::replace(&mut self.torn, zone);
        before
            .into_iter()
            .chain(zone)
            .for_each(|zone| self.upload_state(zone));
    }

    fn upload_state(&mut self, zone: usize) {
        let records = self.slots[zone].iter().enumerate();
        let records = records
            .filter_map(|(index, slot)| Some(record(SlotId { zone, index }, slot.declared?)));
        let mut resources = records
            .fold(Zone::new(ZONES[zone].id, ZONES[zone].name), Zone::with)
            .declared();
        for resource in &mut resources {
            resource["instances"][0]["attributes"]["token"] = json!(SECRET);
        }
        resources.push(resource(
            "aws_db_instance",
            "main",
            json!({"password": SECRET}),
        ));
        let mut text = state(resources);
        if self.torn == Some(zone) {
            text.truncate(text.rfind(SECRET).expect("the secret") + SECRET.len());
        }
        self.world.upload(&state_object(zone), &text);
        self.bus.send(object_created(&state_object(zone)));
    }
}

/// Points `scan` or `serve` at the states and their accounts.
pub fn watching<'w>(world: &World, program: Program<'w>) -> Program<'w> {
    let entry = |zone| {
        let (object, account) = (state_object(zone), ZONES[zone].account);
        format!(r#"{{ from = "s3://{object}", aws_account = "{account}" }}"#)
    };
    let states = Vec::from_iter((0..ZONES.len()).map(entry)).join(", ");
    (program
        .config(&format!("state = [{states}]"))
        .config(r#"aws.role_name = "reader""#))
    .env("AWS_ENDPOINT_URL_STS", world.cloud.url())
}

fn record(id: SlotId, value: u32) -> Record {
    Record::a(&id.name(), &Ipv4Addr::from(value).to_string())
}

fn state_object(zone: usize) -> String {
    format!("states/{}.tfstate", ZONES[zone].name)
}

fn lock_object(zone: usize) -> String {
    state_object(zone) + ".tflock"
}
