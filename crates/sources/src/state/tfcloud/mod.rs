//! HCP Terraform and Terraform Enterprise: `tfcloud://[HOST/]ORGANIZATION[/NAME]` or `…/ws-ID`.

pub mod notification;
mod token;

use async_trait::async_trait;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Response, StatusCode};
use serde_json::Value;
use tokio::sync::OnceCell;
use zonedrift_model::Lock;

use super::backend::{Access, Backend, BackendAndKey, BackendType, Fetched, Url};
use super::error::{Result, error};
use super::listing::Listing;
use super::objects;
use super::settings::BackendSettings;
use super::web::{self, Web};

const DEFAULT_HOST: &str = "app.terraform.io";
const READ_STATE: &str = "give the token's team the permission to read state versions";

static WEB: Web = Web::new("HCP Terraform");

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["tfcloud"],
    blocks: &["cloud", "remote"],
    settings: &[
        "hostname",
        "endpoint",
        "token",
        "workspaces.prefix",
        "workspaces.project",
        "workspaces.tags.",
    ],
    url: |settings| {
        let organization = settings.required("organization", &["TF_CLOUD_ORGANIZATION"])?;
        Ok(match settings.get("workspaces.name", &[]) {
            Some(name) => format!("tfcloud://{organization}/{name}"),
            None => format!("tfcloud://{organization}"),
        })
    },
    connect,
};

struct TfCloud {
    /// The API's default URL, or the configured one.
    api: reqwest::Url,
    /// The API's URL according to the host's service discovery.
    discovered: OnceCell<reqwest::Url>,
    /// The part of a key before the Terraform workspace's name. `None` if the location names one
    /// workspace.
    key_prefix: Option<String>,
    settings: BackendSettings,
}

fn connect(url: Url<'_>, settings: &BackendSettings, _: &Access) -> Result<BackendAndKey> {
    // No organization has a dot or a colon in its name.
    let (host, rest) = match url.rest.split_once('/') {
        Some((host, rest)) if host.contains(['.', ':']) => (Some(host.to_owned()), rest),
        _ => (settings.get("hostname", &["TF_CLOUD_HOSTNAME"]), url.rest),
    };
    let rest = rest.trim_end_matches('/');
    if !objects::is_safe_name(rest.split('/').next().unwrap_or_default()) {
        return Err(error(
            "name an organization and a workspace: tfcloud://ORGANIZATION/NAME",
        ));
    }
    let api = match settings.get("endpoint", &[]) {
        Some(endpoint) => web::parse_url("endpoint", &endpoint)?,
        None => {
            let host = host.as_deref().unwrap_or(DEFAULT_HOST);
            web::parse_url("hostname", &format!("https://{host}/api/v2"))?
        }
    };
    let is_known = settings.get("endpoint", &[]).is_some() || web::host_of(&api) == DEFAULT_HOST;
    let discovered = OnceCell::new_with(is_known.then(|| api.clone()));
    let prefix = settings.get("workspaces.prefix", &[]).unwrap_or_default();
    let key_prefix = (!rest.contains('/') && !is_id(rest)).then(|| format!("{rest}/{prefix}"));
    let key = key_prefix.as_ref().map_or_else(
        || rest.to_owned(),
        |key_prefix| format!("{key_prefix}default"),
    );
    Ok((
        Box::new(TfCloud {
            api,
            discovered,
            key_prefix,
            settings: settings.clone(),
        }),
        key,
    ))
}

fn prefix_at(host: &str) -> String {
    match host {
        DEFAULT_HOST => "tfcloud://".into(),
        host => format!("tfcloud://{host}/"),
    }
}

fn is_id(text: &str) -> bool {
    text.strip_prefix("ws-")
        .is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

#[async_trait]
impl Backend for TfCloud {
    fn prefix(&self) -> String {
        prefix_at(web::host_of(&self.api))
    }

    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String> {
        match &self.key_prefix {
            Some(key_prefix) => Some(format!("{key_prefix}{workspace}")),
            // With a `cloud` block that names its workspace, Terraform selects it by that name.
            None => self
                .settings
                .get("workspaces.name", &[])
                .map(|_| key.to_owned()),
        }
    }

    /// Workspaces that have no state yet are left out.
    async fn list(&self, start: &str, _: Option<usize>) -> Result<Vec<String>> {
        let (organization, name) = start.split_once('/').unwrap_or((start, ""));
        let mut search = web::join_segments(
            self.api().await?,
            ["organizations", organization, "workspaces"],
        );
        let filters = self.filters(organization).await?;
        search
            .query_pairs_mut()
            .append_pair("page[size]", "100")
            .extend_pairs((!name.is_empty()).then_some(("search[name]", name)))
            .extend_pairs(filters);
        let mut listing = Listing::default();
        loop {
            let mut url = search.clone();
            let number = listing.cursor.as_deref().unwrap_or("1");
            url.query_pairs_mut().append_pair("page[number]", number);
            let page = self.get(url).await?.ok_or_else(|| {
                error("no such organization, or the token may not see it; check both")
            })?;
            let keys = page["data"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|workspace| state_version(workspace) != Some(&Value::Null))
                .filter_map(|workspace| workspace["attributes"]["name"].as_str())
                .map(|name| format!("{organization}/{name}"));
            let next = page["meta"]["pagination"]["next-page"].as_u64();
            if !listing.add(keys, next.map(|number| number.to_string()))? {
                return Ok(listing.keys);
            }
        }
    }

    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let workspace = self.workspace(key).await?;
        Ok(workspace
            .filter(|found| found["attributes"]["locked"] == true)
            .map(|workspace| {
                let holder = workspace["relationships"]["locked-by"]["data"]["id"].as_str();
                let holder = holder.unwrap_or_default().to_owned();
                Lock {
                    id: holder.clone(),
                    who: holder,
                }
            }))
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        let Some(workspace) = self.workspace(key).await? else {
            let why = "no such workspace, or the token may not see it; check both";
            return Ok(Fetched::Absent(why.into()));
        };
        match state_version(&workspace) {
            Some(Value::Null) => {
                return Ok(Fetched::Absent(
                    "the workspace has no state yet; apply it".into(),
                ));
            }
            Some(version) if known.is_some() && version["id"].as_str() == known => {
                return Ok(Fetched::Unchanged);
            }
            _ => {}
        }
        let denied = || error(format!("access denied; {READ_STATE}"));
        let id = workspace["id"].as_str().unwrap_or_default();
        let url = web::join_segments(
            self.api().await?,
            ["workspaces", id, "current-state-version"],
        );
        let version = self.get(url).await?.ok_or_else(denied)?;
        let link = version["data"]["attributes"]["hosted-state-download-url"].as_str();
        let api = self.api().await?;
        let url = link
            .and_then(|link| api.join(link).ok())
            .ok_or_else(denied)?;
        let response = self.request(url).await?.ok_or_else(denied)?;
        Ok(web::download(
            response,
            version["data"]["id"].as_str().map(str::to_owned),
        ))
    }
}

impl TfCloud {
    /// Finds the API through service discovery, as Terraform does. Scalr, for example, uses another
    /// path.
    async fn api(&self) -> Result<&reqwest::Url> {
        let discover = async || {
            let mut url = self.api.clone();
            url.set_path("/.well-known/terraform.json");
            let response = WEB.get(url.clone(), HeaderMap::new()).await?;
            let services: Value = match response.status() {
                StatusCode::OK => WEB.json(response).await?,
                status if status.is_client_error() => return Ok(self.api.clone()),
                status => return Err(WEB.refusal(status)),
            };
            // The token is sent to this URL, so it must use HTTPS.
            let named = services["tfe.v2"]
                .as_str()
                .and_then(|path| url.join(path).ok());
            Ok(named
                .filter(|api| api.scheme() == "https")
                .unwrap_or_else(|| self.api.clone()))
        };
        self.discovered.get_or_try_init(discover).await
    }

    async fn workspace(&self, key: &str) -> Result<Option<Value>> {
        let url = match key.split_once('/') {
            Some((organization, name)) => web::join_segments(
                self.api().await?,
                ["organizations", organization, "workspaces", name],
            ),
            None => web::join_segments(self.api().await?, ["workspaces", key]),
        };
        Ok(self
            .get(url)
            .await?
            .and_then(|mut answer| Some(answer.get_mut("data")?.take())))
    }

    /// The query parameters that filter workspaces by tags (a list or a map) and by project.
    async fn filters(&self, organization: &str) -> Result<Vec<(String, String)>> {
        let (names, pairs): (Vec<_>, Vec<_>) = self
            .settings
            .entries("workspaces.tags")
            .partition(|(key, _)| key.parse::<usize>().is_ok());
        let mut filters = Vec::new();
        if !names.is_empty() {
            let names: Vec<_> = names.into_iter().map(|(_, name)| name).collect();
            filters.push(("search[tags]".into(), names.join(",")));
        }
        for (index, (key, value)) in pairs.into_iter().enumerate() {
            filters.push((format!("filter[tagged][{index}][key]"), key.into()));
            filters.push((format!("filter[tagged][{index}][value]"), value.into()));
        }
        if let Some(name) = self
            .settings
            .get("workspaces.project", &["TF_CLOUD_PROJECT"])
        {
            let mut url = web::join_segments(
                self.api().await?,
                ["organizations", organization, "projects"],
            );
            url.query_pairs_mut().append_pair("filter[names]", &name);
            let found = self.get(url).await?.unwrap_or_default();
            let id = found["data"][0]["id"].as_str().ok_or_else(|| {
                error(format!(
                    "no project `{name}`, or the token may not see it; check both"
                ))
            })?;
            filters.push(("filter[project][id]".into(), id.into()));
        }
        Ok(filters)
    }

    async fn get(&self, url: reqwest::Url) -> Result<Option<Value>> {
        match self.request(url).await? {
            Some(response) => WEB.json(response).await.map(Some),
            None => Ok(None),
        }
    }

    /// `None` for a 404, which the API also returns when access is denied.
    async fn request(&self, url: reqwest::Url) -> Result<Option<Response>> {
        let host = web::host_of(&self.api);
        let mut headers = HeaderMap::new();
        if url.origin() == self.api().await?.origin() {
            let bearer = format!("Bearer {}", token::find(host, &self.settings)?);
            headers.insert(AUTHORIZATION, web::secret_header("token", &bearer)?);
        }
        let response = WEB.get(url, headers).await?;
        match response.status() {
            StatusCode::OK => Ok(Some(response)),
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::UNAUTHORIZED => Err(error(format!(
                "{host} rejected the token; renew or correct it"
            ))),
            StatusCode::FORBIDDEN => Err(error(format!("access denied; {READ_STATE}"))),
            status => Err(WEB.refusal(status)),
        }
    }
}

/// Null when there is no state, and `None` when the server does not say.
fn state_version(workspace: &Value) -> Option<&Value> {
    workspace.pointer("/relationships/current-state-version/data")
}
