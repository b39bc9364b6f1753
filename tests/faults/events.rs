//! Sends events as an unreliable bus would: some are lost, repeated, held back, cut or garbled.

use fastrand::Rng;
use serde_json::Value;

use crate::support::World;

pub struct Bus<'w> {
    world: &'w World,
    rng: Rng,
    held_back: Vec<Value>,
}

impl<'w> Bus<'w> {
    pub fn new(world: &'w World, seed: u64) -> Self {
        Self {
            world,
            rng: Rng::with_seed(seed),
            held_back: Vec::new(),
        }
    }

    pub fn send(&mut self, mut event: Value) {
        match self.rng.u8(..20) {
            0..3 => return,
            3..6 => self.held_back.push(event.clone()),
            6..9 => return self.held_back.push(event),
            9 => event["detail"]["requestParameters"] = Value::Null,
            10 => event = event["detail"].take(),
            _ => {}
        }
        self.world.send_to_sqs(&event);
        // The latest comes out first, so they are out of order among themselves too.
        if let Some(late) = self.held_back.pop_if(|_| self.rng.u8(..3) == 0) {
            self.world.send_to_sqs(&late);
        }
    }
}
