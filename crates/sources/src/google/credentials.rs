use google_cloud_auth::credentials::{
    Builder, CacheableResource, Credentials, CredentialsProvider, EntityTag,
};
use google_cloud_auth::errors::CredentialsError;
use http::{Extensions, HeaderMap, HeaderValue, header};
use secrecy::{ExposeSecret, SecretString};

use crate::failure::Failure;

pub const ADVICE: &str = "set GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN";

pub fn load(access_token: Option<&SecretString>) -> Result<Credentials, Failure> {
    let Some(token) = access_token else {
        // The cause is left out, since a parser's message can quote the key file.
        let unusable = |_| {
            Failure::Credentials(format!(
                "the Google credentials file is missing or invalid; {ADVICE}"
            ))
        };
        return Builder::default().build().map_err(unusable);
    };
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.expose_secret().trim()))
        .map_err(|_| Failure::Credentials("GOOGLE_OAUTH_ACCESS_TOKEN is not a token".into()))?;
    header.set_sensitive(true);
    Ok(Bearer(header).into())
}

/// The client library has no credentials for a ready-made token.
#[derive(Debug)]
struct Bearer(HeaderValue);

impl CredentialsProvider for Bearer {
    async fn headers(
        &self,
        _: Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        let data = HeaderMap::from_iter([(header::AUTHORIZATION, self.0.clone())]);
        Ok(CacheableResource::New { entity_tag: EntityTag::new(), data })
    }

    async fn universe_domain(&self) -> Option<String> {
        None
    }
}
