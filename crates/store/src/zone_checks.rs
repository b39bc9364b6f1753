//! What the requests that cover many zones at once are compared with, and what they showed.

use serde::Serialize;
use zonedrift_model::PlacedZone;
use zonedrift_model::history::ZoneDetails;

use crate::{Result, Store, decodable_rows, json};

/// A zone as its last read showed it.
pub struct KnownZone {
    pub zone: PlacedZone,
    pub details: ZoneDetails,
    pub record_count: usize,
    /// The count in the previous list of zones.
    pub listed_count: Option<usize>,
    /// Its tags have not been checked since it was last read.
    pub are_tags_due: bool,
}

/// What was learned about one zone. Whatever is `None` was not checked.
#[derive(Default, Serialize)]
pub struct ZoneCheck {
    pub source: String,
    pub record_count: Option<usize>,
    pub has_count_moved: bool,
    pub settings_match: Option<bool>,
    pub tags_match: Option<bool>,
}

impl Store {
    /// The lanes in which a zone has been read.
    pub async fn lanes_with_zones(&self) -> Result<Vec<String>> {
        let lanes =
            sqlx::query_scalar!("SELECT DISTINCT lane FROM sources WHERE record_count IS NOT NULL");
        Ok(lanes.fetch_all(&self.pool).await?)
    }

    /// The zones of a lane whose last read succeeded.
    pub async fn known_zones(&self, lane: &str) -> Result<Vec<KnownZone>> {
        let rows = sqlx::query!(
            r#"SELECT target, memo, details::text AS "details!", sources.record_count AS "record_count!",
                      zone_checks.record_count AS "listed_count?",
                      (tags_match_at BETWEEN attempted_at AND now()) IS NOT TRUE AS "are_tags_due!"
               FROM sources JOIN zone_histories ON source = sources.id LEFT JOIN zone_checks USING (source)
               WHERE lane = $1 AND error IS NULL AND sources.record_count IS NOT NULL ORDER BY attempted_at"#,
            lane
        )
        .fetch_all(&self.pool)
        .await?;
        let zones = decodable_rows(rows.into_iter().map(|row| {
            let (zone, details) = (
                PlacedZone::of(&json(&row.target)?, &json(&row.memo)?),
                json(&row.details)?,
            );
            Ok(zone.map(|zone| KnownZone {
                zone,
                details,
                record_count: row.record_count as usize,
                listed_count: row.listed_count.map(|count| count as usize),
                are_tags_due: row.are_tags_due,
            }))
        }))?;
        Ok(zones.into_iter().flatten().collect())
    }

    /// Makes each zone that has changed due at once.
    pub async fn save_zone_checks(&self, checks: &[ZoneCheck]) -> Result<()> {
        sqlx::query!(
            "WITH checked AS (
                 SELECT *, (settings_match AND tags_match) IS FALSE AS have_details_changed FROM jsonb_to_recordset($1)
                     AS _ (source text, record_count integer, has_count_moved boolean, settings_match boolean, tags_match boolean)
             ), changed AS (
                 SELECT checked.* FROM sources JOIN checked ON source = id WHERE has_count_moved OR have_details_changed
                 ORDER BY id FOR UPDATE OF sources
             ), marked AS (
                 UPDATE sources SET changed_at = now(), reads_asked = reads_asked + have_details_changed::integer
                 FROM changed WHERE id = source
             )
             INSERT INTO zone_checks
             SELECT source, coalesce(checked.record_count, old.record_count),
                    CASE WHEN settings_match THEN now() WHEN settings_match IS NULL THEN settings_match_at END,
                    CASE WHEN tags_match THEN now() WHEN tags_match IS NULL THEN tags_match_at END
             FROM checked LEFT JOIN zone_checks AS old USING (source)
             ON CONFLICT (source) DO UPDATE SET record_count = excluded.record_count,
                 settings_match_at = excluded.settings_match_at, tags_match_at = excluded.tags_match_at",
            serde_json::to_value(checks)?
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
