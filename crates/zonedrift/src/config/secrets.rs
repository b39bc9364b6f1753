//! Secrets come from the environment or from files, never from flags.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use secrecy::SecretString;
use zonedrift_sources::google::GoogleAccess;

use super::file::read_text;

/// An empty variable counts as unset, which is how charts and compose files leave one out.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

/// The variable if it is set, else the content of the file if one is named.
pub fn secret(name: &str, file: Option<PathBuf>) -> anyhow::Result<Option<SecretString>> {
    let (None, Some(path)) = (variable(name), file) else {
        return Ok(variable(name).map(Into::into));
    };
    let text = read_text(&path)
        .with_context(|| format!("cannot read {}, which stands for {name}", path.display()))?;
    ensure!(
        !text.trim().is_empty(),
        "{} is empty; it should hold the value of {name}",
        path.display()
    );
    Ok(Some(text.trim().into()))
}

pub fn google_access() -> GoogleAccess {
    GoogleAccess {
        access_token: variable("GOOGLE_OAUTH_ACCESS_TOKEN").map(Into::into),
        dns_endpoint: variable("GOOGLE_DNS_CUSTOM_ENDPOINT"),
        compute_endpoint: variable("GOOGLE_COMPUTE_CUSTOM_ENDPOINT"),
        certificate_manager_endpoint: variable("GOOGLE_CERTIFICATE_MANAGER_CUSTOM_ENDPOINT"),
    }
}
