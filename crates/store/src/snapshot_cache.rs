//! Builds an inventory from the stored snapshots, fetching only those that have changed.

use std::collections::HashMap;
use std::sync::Arc;

use zonedrift_model::{Inventory, Observation, Snapshot, SourceId};

use crate::{SourceStatus, Store, StoreError};

/// The decoded snapshots of the last inventory, by source.
#[derive(Default)]
pub struct SnapshotCache(HashMap<SourceId, Cached>);

struct Cached {
    content_hash: String,
    snapshot: Arc<Snapshot>,
    former: Option<Arc<Snapshot>>,
}

impl SnapshotCache {
    pub async fn inventory(
        &mut self,
        store: &Store,
        statuses: &[SourceStatus],
    ) -> Result<Inventory, StoreError> {
        let mut inventory = Inventory::default();
        let mut before = std::mem::take(&mut self.0);
        for SourceStatus {
            id,
            condition,
            content_hash,
            doubted,
        } in statuses
        {
            let is_current = |cached: &Cached| {
                Some(&cached.content_hash) == content_hash.as_ref()
                    && cached.former.is_some() == *doubted
            };
            let cached = match before.remove(id).filter(is_current) {
                None if content_hash.is_some() => {
                    store.snapshot(&id.name).await?.map(|stored| Cached {
                        content_hash: stored.content_hash,
                        snapshot: Arc::new(stored.snapshot),
                        former: stored.former.map(Arc::new),
                    })
                }
                cached => cached,
            };
            let observation = Observation {
                snapshot: cached.as_ref().map(|cached| cached.snapshot.clone()),
                former: cached.as_ref().and_then(|cached| cached.former.clone()),
                condition: condition.clone(),
            };
            inventory.insert(id.clone(), observation);
            self.0.extend(cached.map(|cached| (id.clone(), cached)));
        }
        Ok(inventory)
    }

    /// The hash of the source's snapshot in the last inventory.
    pub fn content_hash(&self, source: &SourceId) -> Option<&str> {
        self.0
            .get(source)
            .map(|cached| cached.content_hash.as_str())
    }
}
