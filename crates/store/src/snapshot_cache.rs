//! Builds an inventory from the stored snapshots, fetching only those that have changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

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

/// The snapshots that some cache in this process holds, with their hashes. The API uses the
/// evaluator's copies, and so does not have to fetch and decode the whole estate again.
#[derive(Default)]
pub(crate) struct DecodedSnapshots(Mutex<HashMap<SourceId, (String, Weak<Snapshot>)>>);

impl DecodedSnapshots {
    fn get(&self, source: &SourceId, wanted_hash: &str) -> Option<Cached> {
        let decoded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (hash, snapshot) = decoded
            .get(source)
            .filter(|(hash, _)| hash == wanted_hash)?;
        Some(Cached {
            content_hash: hash.clone(),
            snapshot: snapshot.upgrade()?,
            former: None,
        })
    }

    fn insert(&self, source: &SourceId, cached: &Cached) {
        let entry = (
            cached.content_hash.clone(),
            Arc::downgrade(&cached.snapshot),
        );
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(source.clone(), entry);
    }

    fn forget_unused(&self) {
        let mut decoded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        decoded.retain(|_, (_, snapshot)| snapshot.strong_count() > 0);
    }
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
            let shared = || store.decoded.get(id, content_hash.as_ref()?);
            let mut cached = before
                .remove(id)
                .filter(is_current)
                .or_else(|| shared().filter(is_current));
            if cached.is_none() && content_hash.is_some() {
                cached = store.snapshot(&id.name).await?.map(|stored| Cached {
                    content_hash: stored.content_hash,
                    snapshot: Arc::new(stored.snapshot),
                    former: stored.former.map(Arc::new),
                });
                cached
                    .iter()
                    .for_each(|cached| store.decoded.insert(id, cached));
            }
            let observation = Observation {
                snapshot: cached.as_ref().map(|cached| cached.snapshot.clone()),
                former: cached.as_ref().and_then(|cached| cached.former.clone()),
                condition: condition.clone(),
            };
            inventory.insert(id.clone(), observation);
            self.0.extend(cached.map(|cached| (id.clone(), cached)));
        }
        drop(before);
        store.decoded.forget_unused();
        Ok(inventory)
    }

    /// The hash of the source's snapshot in the last inventory.
    pub fn content_hash(&self, source: &SourceId) -> Option<&str> {
        self.0
            .get(source)
            .map(|cached| cached.content_hash.as_str())
    }
}
