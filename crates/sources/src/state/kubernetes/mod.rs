//! `kubernetes://[CONTEXT@]NAMESPACE/SUFFIX[/WORKSPACE]`. A key is `SUFFIX/WORKSPACE`.

mod cluster;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{ListParams, ObjectMeta};
use kube::{Api, Client};
use tokio::sync::Mutex;
use zonedrift_model::Lock;

use super::backend::{
    Access, Backend, BackendAndKey, BackendType, Fetched, Url, lock_info, with_timeout,
};
use super::body::Body;
use super::body::too_large;
use super::error::{Result, error};
use super::listing::Listing;
use super::objects;
use super::settings::BackendSettings;

const LIST_SECRETS: &str = "`list` on secrets";
/// Kept small, since each part can be 1 MiB.
const PARTS_PER_PAGE: u32 = 8;
/// Terraform writes the parts one at a time, so a concurrent read may have to be retried.
const MID_WRITE_PAUSES: [Duration; 3] = [
    Duration::ZERO,
    Duration::from_millis(250),
    Duration::from_secs(1),
];

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["kubernetes"],
    blocks: &["kubernetes"],
    settings: &[
        "config_path",
        "config_paths.",
        "config_context",
        "config_context_cluster",
        "config_context_auth_info",
        "in_cluster_config",
        "host",
        "token",
        "insecure",
        "cluster_ca_certificate",
        "client_certificate",
        "client_key",
    ],
    url: |settings| {
        let namespace = settings.get("namespace", &["KUBE_NAMESPACE"]);
        let suffix = settings.required("secret_suffix", &[])?;
        Ok(format!(
            "kubernetes://{}/{suffix}",
            namespace.as_deref().unwrap_or("default")
        ))
    },
    connect,
};

struct Kubernetes {
    namespace: String,
    settings: BackendSettings,
    max_bytes: u64,
    client: Mutex<Option<Client>>,
}

/// Identifies the Secrets of one state. Terraform splits a large state across several.
struct Secrets {
    name: String,
    labels: String,
}

fn connect(url: Url<'_>, settings: &BackendSettings, access: &Access) -> Result<BackendAndKey> {
    let mut settings = settings.clone();
    let mut path = url.rest;
    if let Some((context, rest)) = url.rest.rsplit_once('@') {
        settings
            .values
            .insert("config_context".into(), context.into());
        path = rest;
    }
    let (namespace, key) = objects::bucket_and_key(path).ok_or_else(|| {
        error("a Kubernetes location needs a namespace and a suffix: kubernetes://NAMESPACE/SUFFIX")
    })?;
    let key = if key.contains('/') {
        key.to_owned()
    } else {
        format!("{key}/default")
    };
    let namespace = namespace.to_owned();
    let max_bytes = access.max_state_bytes;
    Ok((
        Box::new(Kubernetes {
            namespace,
            settings,
            max_bytes,
            client: Mutex::default(),
        }),
        key,
    ))
}

#[async_trait]
impl Backend for Kubernetes {
    /// Uses only explicit settings for the cluster, so that a change of environment cannot rename a
    /// state.
    fn prefix(&self) -> String {
        let host = self.settings.get("host", &[]).and_then(|host| {
            let address = host.parse::<http::Uri>().ok()?;
            address
                .authority()?
                .as_str()
                .rsplit('@')
                .next()
                .map(str::to_owned)
        });
        match host.or_else(|| self.settings.get("config_context", &[])) {
            Some(cluster) => format!("kubernetes://{cluster}@{}/", self.namespace),
            None => format!("kubernetes://{}/", self.namespace),
        }
    }

    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String> {
        Some(format!("{}/{workspace}", key.split('/').next()?))
    }

    fn workspace_of<'k>(&self, key: &'k str) -> Option<&'k str> {
        Some(key.split_once('/')?.1)
    }

    async fn list(&self, _: &str, _: Option<usize>) -> Result<Vec<String>> {
        let key = |secret: &ObjectMeta| {
            let label = |name| secret.labels.as_ref()?.get(name);
            Some(format!(
                "{}/{}",
                label("tfstateSecretSuffix")?,
                label("tfstateWorkspace")?
            ))
        };
        self.describe("tfstate=true", key).await
    }

    /// Unlocking keeps the Lease and only clears its holder.
    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let name = format!("lock-{}", Secrets::of(key)?.name);
        let leases = Api::<Lease>::namespaced(self.client().await?, &self.namespace);
        let lease = self
            .request("`get` on leases.coordination.k8s.io", leases.get_opt(&name))
            .await?;
        Ok(lease.and_then(|lease| {
            let id = lease
                .spec?
                .holder_identity
                .filter(|holder| !holder.is_empty())?;
            let annotations = lease.metadata.annotations.unwrap_or_default();
            let info = annotations
                .get("app.terraform.io/lock-info")
                .map_or("", String::as_str);
            Some(Lock {
                id,
                ..lock_info(info.as_bytes())
            })
        }))
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        let secrets = Secrets::of(key)?;
        let version_of =
            |secret: &ObjectMeta| secrets.part(secret).and(secret.resource_version.clone());
        let version = self.describe(&secrets.labels, version_of).await?.join(" ");
        if version.is_empty() {
            let why = format!(
                "there is no Secret {}; check the namespace and suffix",
                secrets.name
            );
            return Ok(Fetched::Absent(why));
        }
        if known == Some(&version) {
            return Ok(Fetched::Unchanged);
        }
        for pause in MID_WRITE_PAUSES {
            tokio::time::sleep(pause).await;
            let stored = self.download(&secrets).await?;
            if let Some(body) = Body::gzipped(stored, Some(version.clone()), self.max_bytes).await {
                return Ok(Fetched::Body(body));
            }
        }
        Err(error(
            "the state's Secrets are incomplete or corrupt; if no apply is running, restore them",
        ))
    }
}

impl Kubernetes {
    async fn client(&self) -> Result<Client> {
        let mut client = self.client.lock().await;
        match &*client {
            Some(client) => Ok(client.clone()),
            None => Ok(client
                .insert(cluster::client(&self.settings).await?)
                .clone()),
        }
    }

    async fn request<T>(
        &self,
        permission: &str,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T> {
        let answer = with_timeout(cluster::SERVICE, request)
            .await
            .and_then(|answer| answer.map_err(|cause| cluster::explain(&cause, permission)));
        if answer.is_err() {
            // Drop the client, so that the next poll picks up new credentials or a new address.
            *self.client.lock().await = None;
        }
        answer
    }

    /// Lists the metadata of the Secrets with these labels, without downloading their data.
    async fn describe(
        &self,
        labels: &str,
        describe: impl Fn(&ObjectMeta) -> Option<String>,
    ) -> Result<Vec<String>> {
        let api = Api::<Secret>::namespaced(self.client().await?, &self.namespace);
        let mut query = ListParams::default().labels(labels).limit(500);
        let mut listing = Listing::default();
        loop {
            let page = self
                .request(LIST_SECRETS, api.list_metadata(&query))
                .await?;
            let described: Vec<_> = page
                .iter()
                .filter_map(|item| describe(&item.metadata))
                .collect();
            if !listing.add(described, page.metadata.continue_)? {
                return Ok(listing.keys);
            }
            query.continue_token.clone_from(&listing.cursor);
        }
    }

    /// Uses a listing, which returns all parts as of one moment and needs no `get` permission.
    async fn download(&self, secrets: &Secrets) -> Result<Vec<u8>> {
        let api = Api::<Secret>::namespaced(self.client().await?, &self.namespace);
        let mut query = ListParams::default()
            .labels(&secrets.labels)
            .limit(PARTS_PER_PAGE);
        let mut parts = BTreeMap::new();
        let mut pages = Listing::default();
        loop {
            let page = self.request(LIST_SECRETS, api.list(&query)).await?;
            parts.extend(page.items.into_iter().filter_map(|secret| {
                Some((
                    secrets.part(&secret.metadata)?,
                    secret.data?.remove("tfstate")?.0,
                ))
            }));
            if parts.values().map(|part| part.len() as u64).sum::<u64>() > self.max_bytes {
                return Err(error(too_large(self.max_bytes).to_string()));
            }
            if !pages.add(None, page.metadata.continue_)? {
                return Ok(parts.into_values().flatten().collect());
            }
            query.continue_token.clone_from(&pages.cursor);
        }
    }
}

impl Secrets {
    fn of(key: &str) -> Result<Self> {
        let (suffix, workspace) = key
            .split_once('/')
            .filter(|(suffix, workspace)| {
                [suffix, workspace]
                    .iter()
                    .all(|each| objects::is_safe_name(each))
            })
            .ok_or_else(|| error("no Secret can have this suffix and workspace; check both"))?;
        Ok(Self {
            name: format!("tfstate-{workspace}-{suffix}"),
            labels: format!(
                "tfstate=true,tfstateSecretSuffix={suffix},tfstateWorkspace={workspace}"
            ),
        })
    }

    /// The Secret's part number. `None` if only its labels match, as with a manual copy.
    fn part(&self, secret: &ObjectMeta) -> Option<u32> {
        match secret.name.as_ref()?.strip_prefix(&self.name)? {
            "" => Some(0),
            rest => rest.strip_prefix("-part-")?.parse().ok(),
        }
    }
}
