//! What a provider needs in order to read its own part of the config.

use std::path::PathBuf;

use anyhow::Context;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use toml::Spanned;

/// The config file that a table came from.
pub trait ConfigFile {
    /// Reads a secret from where the config says that it is.
    fn secret(&self, secret: &Secret) -> anyhow::Result<SecretString>;

    /// The file and the line of a byte offset, for an error.
    fn place(&self, offset: usize) -> String;

    /// Converts each table of a list, given its place. An error names the line of its table.
    fn each<T, U>(
        &self,
        tables: &[Spanned<T>],
        mut convert: impl FnMut(&T, &str) -> anyhow::Result<U>,
    ) -> anyhow::Result<Vec<U>> {
        let converted = tables.iter().map(|table| {
            let place = self.place(table.span().start);
            convert(table.get_ref(), &place).context(place)
        });
        converted.collect()
    }
}

/// Where a secret is: `{ file = "PATH" }` or `{ env = "VARIABLE" }`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value", rename_all = "lowercase")]
#[schemars(!try_from)]
pub enum Secret {
    File(PathBuf),
    Env(String),
}

/// By hand, since serde's own error would quote a secret that was written in place.
impl TryFrom<toml::Value> for Secret {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let only_member = value
            .as_table()
            .filter(|table| table.len() == 1)
            .into_iter()
            .flatten();
        match only_member
            .map(|(key, value)| (key.as_str(), value.as_str()))
            .next()
        {
            Some(("file", Some(path))) => Ok(Self::File(path.into())),
            Some(("env", Some(name))) => Ok(Self::Env(name.into())),
            _ => Err(r#"this is a secret; write it as { file = "PATH" } or { env = "VARIABLE" }"#),
        }
    }
}

/// The keys with which a `[[reconcile.zone]]` table gives its credentials.
pub struct WriteKeys<'a> {
    pub role_arn: Option<&'a str>,
    pub profile: Option<&'a str>,
    pub external_id: Option<&'a str>,
    pub credentials: Option<&'a Secret>,
    pub access_token: Option<&'a Secret>,
}

/// An empty variable counts as unset, which is how charts and compose files leave one out.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}
