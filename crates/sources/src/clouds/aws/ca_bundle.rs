//! `AWS_CA_BUNDLE`, which the AWS SDK for Rust does not read. It is for a proxy that inspects TLS.

use std::sync::LazyLock;

use aws_sdk_sts::config::SharedHttpClient;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, ConnectorBuilder};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use tracing::warn;

/// PEM certificates to trust besides the system's.
pub static CA_BUNDLE: LazyLock<Option<String>> = LazyLock::new(|| {
    let path = std::env::var("AWS_CA_BUNDLE")
        .ok()
        .filter(|path| !path.is_empty())?;
    read(&path)
        .inspect_err(|cause| warn!(path, cause, "AWS_CA_BUNDLE is not used"))
        .ok()
});

fn read(path: &str) -> Result<String, String> {
    let pem = std::fs::read_to_string(path).map_err(|cause| cause.to_string())?;
    // The SDK panics on a certificate that it cannot use.
    let usable = Vec::from_iter(CertificateDer::pem_slice_iter(pem.as_bytes()).map(|each| {
        each.is_ok_and(|certificate| webpki::anchor_from_trusted_cert(&certificate).is_ok())
    }));
    if usable.is_empty() || usable.contains(&false) {
        return Err("it must hold only PEM certificates".into());
    }
    Ok(pem)
}

/// The SDK's default HTTP client with the CA bundle added, or `None` if no bundle is set.
pub fn http_client() -> Option<SharedHttpClient> {
    let roots = TrustStore::default().with_pem_certificate(CA_BUNDLE.as_deref()?);
    let tls = TlsContext::builder().with_trust_store(roots).build().ok()?;
    Some(
        Builder::new().build_with_connector_fn(move |settings, components| {
            let mut connector = ConnectorBuilder::default()
                .tls_provider(Provider::Rustls(CryptoMode::AwsLc))
                .tls_context(tls.clone());
            connector.set_connector_settings(settings.cloned());
            connector.set_sleep_impl(components.and_then(|each| each.sleep_impl()));
            connector.set_proxy_config(Some(ProxyConfig::from_env()));
            connector.build()
        }),
    )
}
