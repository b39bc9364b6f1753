//! The API token for a host, from where Terraform looks for it.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::state::{Result, Settings, error};

/// Looked up for each request, so that a daemon takes up a renewed token.
pub fn find(host: &str, settings: &Settings) -> Result<String> {
    let token = settings.get("token", &["DCTL_TFC_TOKEN"]);
    token.or_else(|| in_variables(host)).or_else(|| in_files(host)).ok_or_else(|| {
        let variable = host.replace('-', "__").replace('.', "_");
        error(format!("no token for {host}; set TF_TOKEN_{variable}, or run `terraform login`"))
    })
}

/// In the name `_` stands for a dot and `__` for a hyphen, though either can be written as it is.
fn in_variables(host: &str) -> Option<String> {
    env::vars_os().find_map(|(name, token)| {
        let named = name.to_str()?.strip_prefix("TF_TOKEN_")?.replace("__", "-").replace('_', ".");
        let token = token.to_str()?.trim();
        (named.eq_ignore_ascii_case(host) && !token.is_empty()).then(|| token.to_owned())
    })
}

fn in_files(host: &str) -> Option<String> {
    let terraform = env::home_dir().map(|home| home.join(".terraform.d"));
    let opentofu = env::var_os("XDG_CONFIG_HOME").map(|base| PathBuf::from(base).join("opentofu"));
    terraform.into_iter().chain(opentofu).find_map(|folder| {
        let file = fs::read(folder.join("credentials.tfrc.json")).ok()?;
        let file: Value = serde_json::from_slice(&file).ok()?;
        file["credentials"][host]["token"].as_str().map(str::to_owned)
    })
}
