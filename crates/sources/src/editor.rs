//! Replaces record sets. This is the only code that writes to a cloud.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tokio::sync::Mutex;
use zonedrift_model::{Repair, ZoneId};

use crate::cloud::{WriteCredentials, WriteError, ZoneWriter};
use crate::clouds::Clouds;

/// Applies repairs to zones, with each zone's write credentials.
pub struct Editor {
    clouds: Clouds,
    credentials: BTreeMap<ZoneId, WriteCredentials>,
    /// Cached, since finding a zone's account costs a request.
    writers: Mutex<HashMap<ZoneId, Arc<dyn ZoneWriter>>>,
}

impl Editor {
    /// A zone that is not in `credentials` is written with the credentials that read it.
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

    async fn writer(&self, repair: &Repair) -> Result<Arc<dyn ZoneWriter>, WriteError> {
        let Repair {
            zone, placement, ..
        } = repair;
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
