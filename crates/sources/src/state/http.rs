//! `https://HOST/PATH`, the `http` backend that GitLab uses. Locks are not reported, since the
//! protocol reveals a lock only to a client that tries to acquire it.

use async_trait::async_trait;
use percent_encoding::percent_decode_str;
use reqwest::StatusCode;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, IF_NONE_MATCH};
use zonedrift_model::Lock;

use super::backend::{Access, Backend, BackendAndKey, BackendType, Fetched, Url};
use super::error::{Result, error};
use super::settings::BackendSettings;
use super::web::{self, Tls, Web};

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["https", "http"],
    blocks: &["http"],
    settings: &[
        "username",
        "password",
        "headers.",
        "skip_cert_verification",
        "client_ca_certificate_pem",
        "client_certificate_pem",
        "client_private_key_pem",
    ],
    url: |settings| {
        Ok(web::parse_url(
            "address",
            &settings.required("address", &["TF_HTTP_ADDRESS"])?,
        )?
        .into())
    },
    connect,
};

struct Http {
    web: Web,
    /// Without the user and password, which are in `headers`.
    url: reqwest::Url,
    headers: HeaderMap,
}

fn connect(url: Url<'_>, settings: &BackendSettings, _: &Access) -> Result<BackendAndKey> {
    let mut url = web::parse_url("address", &format!("{}://{}", url.scheme, url.rest))?;
    let headers = headers(&url, settings)?;
    // These fail only for a URL without a host.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    let tls = Tls {
        authorities: settings.get(
            "client_ca_certificate_pem",
            &["TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"],
        ),
        certificate: settings.get(
            "client_certificate_pem",
            &["TF_HTTP_CLIENT_CERTIFICATE_PEM"],
        ),
        key: settings.get(
            "client_private_key_pem",
            &["TF_HTTP_CLIENT_PRIVATE_KEY_PEM"],
        ),
        unverified: settings.is_on("skip_cert_verification", &[]),
    };
    let web = Web::with_tls("the state server", &tls)?;
    Ok((Box::new(Http { web, url, headers }), String::new()))
}

fn headers(url: &reqwest::Url, settings: &BackendSettings) -> Result<HeaderMap> {
    let decoded = |text: &str| {
        (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
    };
    let user = decoded(url.username()).or_else(|| settings.get("username", &["TF_HTTP_USERNAME"]));
    let password = url
        .password()
        .and_then(decoded)
        .or_else(|| settings.get("password", &["TF_HTTP_PASSWORD"]));
    let mut headers = HeaderMap::new();
    if user.is_some() || password.is_some() {
        let basic = web::basic_auth(&user.unwrap_or_default(), &password.unwrap_or_default())?;
        headers.insert(AUTHORIZATION, basic);
    }
    for (name, value) in settings.entries("headers") {
        // The error omits the name, since in the mistaken form `Name: secret=` it would hold the
        // secret.
        let name = HeaderName::try_from(name.trim())
            .map_err(|_| error("a header's name is not valid; write each header as NAME=VALUE"))?;
        headers.insert(name, web::secret_header("headers", value.trim())?);
    }
    Ok(headers)
}

#[async_trait]
impl Backend for Http {
    /// Omits the query, which can hold a signature. A fragment is kept and never sent, so it can
    /// distinguish URLs that differ only in their query.
    fn prefix(&self) -> String {
        let mut name = self.url.clone();
        name.set_query(None);
        name.into()
    }

    fn workspace_key(&self, _: &str, _: &str) -> Option<String> {
        None
    }

    fn workspace_of<'k>(&self, _: &'k str) -> Option<&'k str> {
        Some(super::DEFAULT_WORKSPACE)
    }

    async fn list(&self, _: &str, _: Option<usize>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn lock(&self, _: &str) -> Result<Option<Lock>> {
        Ok(None)
    }

    async fn fetch(&self, _: &str, known: Option<&str>) -> Result<Fetched> {
        let mut headers = self.headers.clone();
        headers.extend(known.and_then(|tag| Some((IF_NONE_MATCH, tag.parse().ok()?))));
        let response = self.web.get(self.url.clone(), headers).await?;
        let is_page = web::header(&response, "content-type")
            .is_some_and(|media_type| media_type.starts_with("text/html"));
        match response.status() {
            StatusCode::OK if is_page && *response.url() != self.url => Err(error(
                "the server redirects to a web page, probably to sign in; check the address and the credentials",
            )),
            StatusCode::OK => {
                let version = web::header(&response, "etag").map(str::to_owned);
                Ok(web::download(response, version))
            }
            StatusCode::NOT_MODIFIED if known.is_some() => Ok(Fetched::Unchanged),
            StatusCode::NO_CONTENT | StatusCode::NOT_FOUND => Ok(Fetched::Absent(
                "no state at this address; check it, and that these credentials may see it".into(),
            )),
            StatusCode::UNAUTHORIZED => Err(error(
                "the server requires valid credentials (HTTP 401); set TF_HTTP_USERNAME and TF_HTTP_PASSWORD, or --headers",
            )),
            StatusCode::FORBIDDEN => Err(error(
                "access denied; let these credentials read the state (in GitLab: the Developer role and the `api` scope)",
            )),
            status => Err(self.web.refusal(status)),
        }
    }
}
