//! What each state backend implements, and what they all share.

use std::time::Duration;

use async_trait::async_trait;
use zonedrift_model::Lock;

use super::body::Body;
use super::error::{Result, error};
use super::settings::BackendSettings;
use crate::clouds::Clouds;

pub const DEFAULT_WORKSPACE: &str = "default";

/// How long a backend may send nothing. A large download may take longer, as long as data keeps
/// arriving.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

/// Describes one type of backend: its URL schemes, its `backend` block and its settings.
pub struct BackendType {
    pub schemes: &'static [&'static str],
    /// The `backend` block types that it handles.
    pub blocks: &'static [&'static str],
    /// The settings that it reads, named as in the block. A name that ends in a dot is a map or a
    /// list.
    pub settings: &'static [&'static str],
    /// The URL of the default workspace's state, from the settings of a block.
    pub url: fn(&BackendSettings) -> Result<String>,
    /// Creates the backend for a URL, without making any request.
    pub connect: fn(Url<'_>, &BackendSettings, &Access) -> Result<BackendAndKey>,
}

/// A backend, and the key or key pattern that a URL names in it.
pub type BackendAndKey = (Box<dyn Backend>, String);

/// Split at `://` and not parsed further, since `?`, `#` and `[` are ordinary in a key or pattern.
#[derive(Clone, Copy)]
pub struct Url<'a> {
    pub scheme: &'a str,
    pub rest: &'a str,
}

/// The cloud credentials and the limits that all backends share.
#[derive(Clone)]
pub struct Access {
    pub clouds: Clouds,
    /// The maximum size of a state, after decompression.
    pub max_state_bytes: u64,
}

/// A store of states, each under a key.
#[async_trait]
pub trait Backend: Send + Sync {
    /// A state's name is this prefix followed by its key. It must hold no secret and never change,
    /// since finding ids are derived from it.
    fn prefix(&self) -> String;

    /// The key of `workspace`, given the default workspace's key. `None` if the backend has no
    /// workspaces.
    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String>;

    /// The workspace that a key is for, if the key alone shows that.
    fn workspace_of<'k>(&self, _key: &'k str) -> Option<&'k str> {
        None
    }

    /// Lists the keys that start with `start` and have up to `depth` segments after its last `/`.
    /// It may return extra keys. An incomplete listing is an error.
    async fn list(&self, start: &str, depth: Option<usize>) -> Result<Vec<String>>;

    /// The state's current lock. Also `Ok(None)` if this type of backend cannot report locks.
    async fn lock(&self, key: &str) -> Result<Option<Lock>>;

    /// Downloads a state, unless its version is still `known`, the [`Body::version`] of an earlier
    /// fetch.
    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched>;

    /// Whether a key with wildcard characters is the literal name of an existing state.
    fn is_literal(&self, _key: &str) -> bool {
        false
    }

    /// Whether a read can see a partly written state.
    fn writes_in_place(&self) -> bool {
        false
    }
}

/// The result of [`Backend::fetch`].
pub enum Fetched {
    Body(Body),
    Unchanged,
    /// There is no state at this key. Holds the error message to show if one was expected.
    Absent(String),
}

/// Fails if `work` takes longer than [`IDLE_TIMEOUT`].
pub async fn with_timeout<T>(service: &str, work: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout(IDLE_TIMEOUT, work).await.map_err(|_| {
        error(format!(
            "{service} did not answer in {IDLE_TIMEOUT:?}; check its address and the network"
        ))
    })
}

/// Parses Terraform's lock info. If it cannot be parsed, the state still counts as locked.
pub fn lock_info(json: &[u8]) -> Lock {
    serde_json::from_slice(json).unwrap_or_default()
}
