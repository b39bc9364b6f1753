//! Finds a cluster and authenticates to it. The library's errors can quote a kubeconfig, so they
//! are never shown in full.

use std::env;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use serde_json::json;

use crate::failure::root_cause;
use crate::state::backend::with_timeout;
use crate::state::error::{BackendError, Result, error};
use crate::state::settings::BackendSettings;

pub const SERVICE: &str = "Kubernetes";

pub async fn client(settings: &BackendSettings) -> Result<Client> {
    let mut config = config(settings).await?;
    if let Some(token) = settings.get("token", &["KUBE_TOKEN"]) {
        config.auth_info = AuthInfo {
            token: Some(token.into()),
            ..AuthInfo::default()
        };
    }
    config.accept_invalid_certs |= settings.is_on("insecure", &["KUBE_INSECURE"]);
    // This runs the kubeconfig's credential plugin, and waits for it.
    let created = with_timeout(
        SERVICE,
        tokio::task::spawn_blocking(|| Client::try_from(config)),
    )
    .await?;
    created
        .map_err(|cause| error(cause.to_string()))?
        .map_err(|cause| explain(&cause, "access"))
}

async fn config(settings: &BackendSettings) -> Result<Config> {
    let in_cluster = || {
        Config::incluster().map_err(|_| {
            error(
                "no Kubernetes cluster is configured; \
                 set KUBE_CONFIG_PATH, or run in a pod with a service account",
            )
        })
    };
    if settings.is_on("in_cluster_config", &["KUBE_IN_CLUSTER_CONFIG"]) {
        return in_cluster();
    }
    let named = named_kubeconfigs(settings);
    let Some(host) = settings.get("host", &["KUBE_HOST"]) else {
        let paths = if named.is_empty() {
            default_kubeconfigs(settings)
        } else {
            named
        };
        return if paths.is_empty() {
            in_cluster()
        } else {
            load(&paths, settings).await
        };
    };
    let generated = kubeconfig_of(&host, settings)?;
    let config = Config::from_custom_kubeconfig(generated, &KubeConfigOptions::default()).await;
    let mut config = config.map_err(unusable)?;
    // As in Terraform, an explicitly named kubeconfig fills in what the settings omit.
    if !named.is_empty() {
        let of_file = load(&named, settings).await?;
        config.root_cert = config.root_cert.or(of_file.root_cert);
        if config.auth_info.client_certificate_data.is_none() {
            config.auth_info = of_file.auth_info;
        }
    }
    Ok(config)
}

async fn load(paths: &[PathBuf], settings: &BackendSettings) -> Result<Config> {
    let merge = |all: Kubeconfig, path| all.merge(Kubeconfig::read_from(path)?);
    let merged = paths
        .iter()
        .try_fold(Kubeconfig::default(), merge)
        .map_err(unusable)?;
    let options = KubeConfigOptions {
        context: settings.get("config_context", &["KUBE_CTX"]),
        cluster: settings.get("config_context_cluster", &["KUBE_CTX_CLUSTER"]),
        user: settings.get("config_context_auth_info", &["KUBE_CTX_AUTH_INFO"]),
    };
    Config::from_custom_kubeconfig(merged, &options)
        .await
        .map_err(unusable)
}

fn named_kubeconfigs(settings: &BackendSettings) -> Vec<PathBuf> {
    let listed: Vec<_> = settings
        .entries("config_paths")
        .map(|(_, path)| settings.path(path))
        .collect();
    match settings.get("config_path", &["KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"]) {
        Some(paths) if listed.is_empty() => {
            paths.split(':').map(|path| settings.path(path)).collect()
        }
        _ => listed,
    }
}

/// The kubeconfig files that kubectl would read.
fn default_kubeconfigs(settings: &BackendSettings) -> Vec<PathBuf> {
    let paths = env::var_os("KUBECONFIG").unwrap_or_else(|| settings.path("~/.kube/config").into());
    env::split_paths(&paths)
        .filter(|path| path.exists())
        .collect()
}

fn kubeconfig_of(host: &str, settings: &BackendSettings) -> Result<Kubeconfig> {
    let pem = |key, variable| {
        settings
            .get(key, &[variable])
            .map(|pem| BASE64_STANDARD.encode(pem + "\n"))
    };
    let server = if host.contains("://") {
        host.to_owned()
    } else {
        format!("https://{host}")
    };
    let kubeconfig = json!({
        "current-context": "given",
        "contexts": [{"name": "given", "context": {"cluster": "given", "user": "given"}}],
        "clusters": [{"name": "given", "cluster": {
            "server": server,
            "certificate-authority-data": pem("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"),
        }}],
        "users": [{"name": "given", "user": {
            "client-certificate-data": pem("client_certificate", "KUBE_CLIENT_CERT_DATA"),
            "client-key-data": pem("client_key", "KUBE_CLIENT_KEY_DATA"),
        }}],
    });
    serde_json::from_value(kubeconfig).map_err(|_| error("`host` is not usable; give a URL"))
}

fn unusable(cause: KubeconfigError) -> BackendError {
    error(match cause {
        KubeconfigError::ReadConfig(cause, _) => {
            format!(
                "cannot read the kubeconfig ({}); check `config_path`",
                cause.kind()
            )
        }
        KubeconfigError::CurrentContextNotSet | KubeconfigError::LoadContext(_) => {
            "the kubeconfig lacks the context; check `config_context`".into()
        }
        _ => "the cluster's settings are not valid; check its address and certificates".into(),
    })
}

pub fn explain(cause: &kube::Error, permission: &str) -> BackendError {
    let plugin_failed = || "cannot sign in to Kubernetes; check that kubectl can".to_owned();
    error(match cause {
        kube::Error::Api(status) => match status.code {
            401 => "Kubernetes rejected the credentials; renew or correct them".into(),
            403 => format!("access denied; grant {permission} in the namespace"),
            code => format!("Kubernetes answered HTTP {code}; check its address and health"),
        },
        kube::Error::Auth(_) => plugin_failed(),
        kube::Error::Service(cause) if cause.is::<kube::client::AuthError>() => plugin_failed(),
        kube::Error::Service(_) | kube::Error::HyperError(_) => format!(
            "cannot reach Kubernetes ({}); check its address, its CA and the network",
            root_cause(cause)
        ),
        kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => {
            "the answer is not in the format of Kubernetes; check its address".into()
        }
        _ => "cannot set up a Kubernetes client; check the certificates and the proxy".into(),
    })
}
