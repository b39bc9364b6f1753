//! The only writing that zonedrift does: swapping record sets.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tokio::sync::Mutex;
use zonedrift_model::{Repair, ZoneId};

use crate::cloud::{WriteCredentials, WriteError, ZoneWriter};
use crate::clouds::Clouds;

pub struct Editor {
    clouds: Clouds,
    credentials: BTreeMap<ZoneId, WriteCredentials>,
    /// Kept, since finding a zone's account costs a request.
    writers: Mutex<HashMap<ZoneId, Arc<dyn ZoneWriter>>>,
}

impl Editor {
    /// A zone with no credentials of its own is written with those that read it.
    pub fn new(clouds: &Clouds, credentials: BTreeMap<ZoneId, WriteCredentials>) -> Self {
        Self {
            clouds: clouds.clone(),
            credentials,
            writers: Mutex::default(),
        }
    }

    /// Makes all of the repair's changes in one atomic request, or none if a record has changed.
    pub async fn swap(&self, repair: &Repair) -> Result<(), WriteError> {
        self.writer(repair).await?.swap(&repair.swaps).await
    }

    async fn writer(
        &self,
        Repair {
            zone, placement, ..
        }: &Repair,
    ) -> Result<Arc<dyn ZoneWriter>, WriteError> {
        let mut writers = self.writers.lock().await;
        if let Some(writer) = writers.get(zone) {
            return Ok(writer.clone());
        }
        let cloud = self.clouds.of(zone.provider());
        let writer = cloud
            .writer(zone, placement, self.credentials.get(zone))
            .await
            .map_err(WriteError::unsent)?;
        writers.insert(zone.clone(), writer.clone());
        Ok(writer)
    }
}
