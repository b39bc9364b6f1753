//! The zones that the daemon may write, and with which credentials.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use zonedrift_model::{AnyOf, ZoneId};
use zonedrift_sources::WriteAccess;
use zonedrift_sources::aws::Identity;

use super::Document;
use super::accounts::{account_of_role, google_secret};
use super::secret::Secret;

const DEFAULT_CHANGES_PER_HOUR: usize = 10;

/// Lets `serve` put changed and missing records back. With no zone listed, it never writes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileTable {
    /// The most records that are written in any hour, over all zones and replicas. Default: 10.
    max_changes_per_hour: Option<NonZeroUsize>,
    /// Overwrite records of states that have no `terraform_dir`, whose `ignore_changes` are unknown.
    #[serde(default)]
    assume_no_ignore_changes: bool,
    #[serde(default, rename = "zone")]
    #[schemars(with = "Option<Vec<ZoneTable>>")]
    zones: Vec<Spanned<ZoneTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ZoneTable {
    /// A hosted zone's id, or `PROJECT/NAME` in Cloud DNS; or a list of them.
    id: AnyOf<String>,
    /// For Route 53: the role that writes, assumed with the usual credentials or the profile's.
    role_arn: Option<String>,
    profile: Option<String>,
    external_id: Option<String>,
    /// For Cloud DNS: the JSON of a service account key, an impersonation or a federation.
    credentials: Option<Secret>,
    access_token: Option<Secret>,
}

#[derive(Default)]
pub struct Reconciling {
    pub zones: BTreeMap<ZoneId, WriteAccess>,
    pub max_changes_per_hour: usize,
    pub assume_no_ignore_changes: bool,
}

pub fn reconciling(document: &Document<'_>) -> anyhow::Result<Reconciling> {
    let (table, mut zones) = (&document.file.reconcile, BTreeMap::new());
    document.each(&table.zones, |listed, _| {
        for id in &listed.id.0 {
            let zone = zone_id(id)?;
            let access = access(&zone, listed, document)?;
            ensure!(
                zones.insert(zone, access).is_none(),
                "the zone {id} is listed twice"
            );
        }
        Ok(())
    })?;
    let max_changes_per_hour = table
        .max_changes_per_hour
        .map_or(DEFAULT_CHANGES_PER_HOUR, Into::into);
    let assume_no_ignore_changes = table.assume_no_ignore_changes;
    Ok(Reconciling {
        zones,
        max_changes_per_hour,
        assume_no_ignore_changes,
    })
}

/// Never a name or a pattern: a public zone and its private twin share their name.
fn zone_id(id: &str) -> anyhow::Result<ZoneId> {
    let is_word = |word: &str, also: &[char]| {
        !word.is_empty()
            && word
                .chars()
                .all(|each| each.is_ascii_alphanumeric() || also.contains(&each))
    };
    Ok(
        match Vec::from_iter(id.trim_start_matches("/hostedzone/").split('/'))[..] {
            [id] if is_word(id, &[]) => ZoneId::route53(id),
            [project, name] if is_word(project, &['-', '.', ':']) && is_word(name, &['-']) => {
                ZoneId::CloudDns {
                    project: project.into(),
                    name: name.into(),
                }
            }
            _ => bail!(
                "{id:?} is not a zone's id; write one such as Z0123456789ABC, or PROJECT/NAME for Cloud DNS"
            ),
        },
    )
}

fn access(
    zone: &ZoneId,
    listed: &ZoneTable,
    document: &Document<'_>,
) -> anyhow::Result<WriteAccess> {
    let ZoneTable {
        role_arn,
        profile,
        external_id,
        credentials,
        access_token,
        ..
    } = listed;
    if let ZoneId::CloudDns { .. } = zone {
        let Some(secret) = google_secret(credentials, access_token, document)? else {
            bail!("a Cloud DNS zone needs either `credentials` or `access_token`, to write with")
        };
        return Ok(WriteAccess::Google(secret));
    }
    ensure!(
        role_arn.is_some() || profile.is_some(),
        "a Route 53 zone needs a `role_arn` or a `profile`, to write with"
    );
    role_arn.as_deref().map(account_of_role).transpose()?;
    let (role_arn, profile, external_id) = (role_arn.clone(), profile.clone(), external_id.clone());
    Ok(WriteAccess::Aws(Identity {
        role_arn,
        profile,
        external_id,
        ..Identity::default()
    }))
}
