//! Finds a host's API token in the places where Terraform looks for it.

use std::path::PathBuf;
use std::{env, fs};

use zonedrift_terraform::read_cli_token;

use crate::state::error::{Result, error};
use crate::state::settings::BackendSettings;

/// Called for each request, so that a daemon picks up a renewed token.
pub fn find(host: &str, settings: &BackendSettings) -> Result<String> {
    let token = settings.get("token", &["DCTL_TFC_TOKEN"]);
    token
        .or_else(|| in_variables(host))
        .or_else(|| in_files(host))
        .ok_or_else(|| {
            let variable = host.replace('-', "__").replace('.', "_");
            error(format!(
                "no token for {host}; set TF_TOKEN_{variable}, or run `terraform login`"
            ))
        })
}

/// In `TF_TOKEN_…` names, `_` means a dot and `__` a hyphen. Literal dots and hyphens work too.
fn in_variables(host: &str) -> Option<String> {
    env::vars_os().find_map(|(name, token)| {
        let named = name
            .to_str()?
            .strip_prefix("TF_TOKEN_")?
            .replace("__", "-")
            .replace('_', ".");
        let token = token.to_str()?.trim();
        (named.eq_ignore_ascii_case(host) && !token.is_empty()).then(|| token.to_owned())
    })
}

/// Searches `TF_CLI_CONFIG_FILE` or the default CLI config files, then what `terraform login`
/// saved.
fn in_files(host: &str) -> Option<String> {
    let path = |name| {
        env::var_os(name)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    let at_home = |name| Some(env::home_dir()?.join(name));
    let in_opentofu = |name| Some(path("XDG_CONFIG_HOME")?.join("opentofu").join(name));
    let configs = match path("TF_CLI_CONFIG_FILE") {
        Some(file) => vec![Some(file)],
        None => vec![
            at_home(".terraformrc"),
            at_home(".tofurc"),
            in_opentofu("tofurc"),
        ],
    };
    let logins = [
        at_home(".terraform.d/credentials.tfrc.json"),
        in_opentofu("credentials.tfrc.json"),
    ];
    let mut files = configs.into_iter().chain(logins).flatten();
    files.find_map(|file| read_cli_token(fs::File::open(file).ok()?, host))
}
