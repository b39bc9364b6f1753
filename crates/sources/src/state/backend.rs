//! What each state backend implements, and what they all share.

use std::time::Duration;

use async_trait::async_trait;
use zonedrift_model::Lock;

use super::body::Body;
use super::error::{Result, error};
use super::settings::BackendSettings;
use crate::clouds::Clouds;

pub const DEFAULT_WORKSPACE: &str = "default";

/// How long a backend may keep silent. A large state can take any time, as long as it flows.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

/// How one sort of backend is written, on the command line and in Terraform's configuration.
pub struct BackendType {
    pub schemes: &'static [&'static str],
    /// The types of `backend` block that it stands for.
    pub blocks: &'static [&'static str],
    /// The settings that it reads, named as in that block. One that ends in a dot is a map.
    pub settings: &'static [&'static str],
    /// The URL of the default workspace's state, from the settings of a block.
    pub url: fn(&BackendSettings) -> Result<String>,
    /// The backend, and the key or pattern of keys that a URL names in it. Sends nothing yet.
    pub connect: fn(Url<'_>, &BackendSettings, &Access) -> Result<Place>,
}

pub type Place = (Box<dyn Backend>, String);

/// Split at `://` and not parsed further, since `?`, `#` and `[` are ordinary in a key or pattern.
#[derive(Clone, Copy)]
pub struct Url<'a> {
    pub scheme: &'a str,
    pub rest: &'a str,
}

/// What backends share with each other and with the clouds.
#[derive(Clone)]
pub struct Access {
    pub clouds: Clouds,
    /// No more than this is ever held or decompressed.
    pub max_state_bytes: u64,
}

/// A store of states, each under a key.
#[async_trait]
pub trait Backend: Send + Sync {
    /// A state's name is this and then its key. It holds no secret, and can never change, since
    /// finding ids are made from it.
    fn prefix(&self) -> String;

    /// Where `workspace` is kept, given the key of the default one; `None` if there are no workspaces.
    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String>;

    /// The workspace that a key is for, if the key alone shows that.
    fn workspace_of<'k>(&self, _key: &'k str) -> Option<&'k str> {
        None
    }

    /// At least the keys that start with `start` and have up to `depth` more segments after its
    /// last `/`. A listing that cannot be read to its end is an error.
    async fn list(&self, start: &str, depth: Option<usize>) -> Result<Vec<String>>;

    /// `Ok(None)` also where this sort of backend cannot tell.
    async fn lock(&self, key: &str) -> Result<Option<Lock>>;

    /// `known` is the [`Body::version`] of an earlier fetch.
    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched>;

    /// Whether a key that looks like a pattern is known to be that of one state.
    fn is_literal(&self, _key: &str) -> bool {
        false
    }

    /// Whether a reader can meet a state that is half written.
    fn writes_in_place(&self) -> bool {
        false
    }
}

pub enum Fetched {
    Body(Body),
    Unchanged,
    /// With what to say if there should have been a state.
    Absent(String),
}

pub async fn in_time<T>(service: &str, work: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout(IDLE_TIMEOUT, work).await.map_err(|_| {
        error(format!(
            "{service} did not answer in {IDLE_TIMEOUT:?}; check its address and the network"
        ))
    })
}

/// A lock whose description cannot be understood is a lock all the same.
pub fn lock_info(json: &[u8]) -> Lock {
    serde_json::from_slice(json).unwrap_or_default()
}
