//! Makes sources due because of events, and keeps the health of the queues that they come from.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zonedrift_model::{AuditEvent, Notice};

use crate::{Result, Store, without_nul, without_nul_in};

/// Longer than a receive may wait for a message.
const QUEUE_HEALTHY_FOR_SECONDS: f64 = 180.0;

/// What a batch of notices asks for, without repeats.
#[derive(Default)]
struct Wanted<'a> {
    /// Each with its zone's source.
    names: BTreeSet<(String, &'a str)>,
    /// Zones whose records changed.
    zones: BTreeSet<String>,
    sources: BTreeSet<&'a str>,
    kinds: BTreeSet<&'static str>,
    states: BTreeSet<&'a str>,
}

impl<'a> Wanted<'a> {
    fn add(&mut self, notice: &'a Notice) {
        match notice {
            Notice::Records(_, AuditEvent { zone: None, .. }) => {}
            Notice::Records(
                _,
                AuditEvent {
                    zone: Some(zone),
                    edits,
                    ..
                },
            ) => match edits {
                Some(edits) => self.names.extend(
                    edits
                        .iter()
                        .map(|(key, _)| (zone.source().name, key.name.as_str())),
                ),
                None => self.zones.extend([zone.source().name]),
            },
            Notice::Source(source) => self.sources.extend([source.name.as_str()]),
            Notice::AnyOf(kind) => self.kinds.extend([<&str>::from(kind)]),
            Notice::State(location) => self.states.extend([location.as_str()]),
        }
    }
}

impl Store {
    /// Notices about anything that is not watched are dropped. A state that is not known yet makes the
    /// patterns in its backend due.
    pub async fn request_reads_for(&self, notices: &[Notice]) -> Result<()> {
        let mut wanted = Wanted::default();
        notices.iter().for_each(|notice| wanted.add(notice));
        let names = wanted
            .names
            .iter()
            .map(|(source, name)| json!({"source": source, "name": name}));
        sqlx::query!(
            "WITH named AS (SELECT * FROM jsonb_to_recordset($1) AS _ (source text, name text)),
             unknown AS (SELECT unnest($5::text[]) AS location EXCEPT SELECT location FROM sources WHERE kind = 'state'),
             reasons AS (
                 SELECT id, id = ANY($2) OR kind = 'state' AND location = ANY($5) AS has_changed, id = ANY($3) AS has_new_details,
                     kind = ANY($4) OR kind = 'state_listing' AND EXISTS (
                         SELECT FROM unknown WHERE starts_with(unknown.location, sources.location)) AS may_have_changed
                 FROM sources
             ), locked AS (
                 SELECT reasons.* FROM sources JOIN reasons USING (id)
                 WHERE has_changed OR has_new_details OR may_have_changed OR id IN (SELECT source FROM named)
                 ORDER BY id FOR UPDATE OF sources
             ), marked AS (
                 UPDATE sources SET details_changed_at = CASE WHEN has_new_details THEN now() ELSE details_changed_at END,
                     changed_at = CASE WHEN has_changed OR has_new_details THEN now() ELSE changed_at END,
                     maybe_changed_at = CASE WHEN may_have_changed THEN now() ELSE maybe_changed_at END
                 FROM locked WHERE sources.id = locked.id
             )
             INSERT INTO name_reads (source, name, changed_at)
             SELECT DISTINCT source, name, now() FROM named WHERE source = ANY(ARRAY(SELECT id FROM locked))
             ON CONFLICT (source, name) DO UPDATE SET changed_at = now()",
            without_nul_in(Value::from_iter(names)),
            &texts(&wanted.zones),
            &texts(&wanted.sources),
            &texts(&wanted.kinds),
            &texts(&wanted.states)
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Stores the outcome of the latest receive. Returns `false` if the queue is not among the sources yet.
    pub async fn set_queue_health(&self, queue: &str, error: Option<&str>) -> Result<bool> {
        let updated = sqlx::query!(
            "UPDATE sources SET attempted_at = now(), finished_at = now(), new_since = NULL, error = $2::text,
                 failing_since = CASE WHEN $2 IS NOT NULL THEN least(failing_since, now()) END,
                 last_success = CASE WHEN $2 IS NULL THEN now() ELSE last_success END,
                 current_since = CASE WHEN $2 IS NULL THEN least(current_since, now()) END,
                 current_until = CASE WHEN $2 IS NULL THEN now() + make_interval(secs => $3) END
             WHERE id = $1",
            queue,
            error.map(without_nul),
            QUEUE_HEALTHY_FOR_SECONDS
        );
        Ok(updated.execute(&self.pool).await?.rows_affected() > 0)
    }
}

fn texts(set: &BTreeSet<impl AsRef<str>>) -> Vec<String> {
    set.iter().map(|text| without_nul(text.as_ref())).collect()
}
