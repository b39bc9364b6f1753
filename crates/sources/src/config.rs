//! The config file helpers that a provider uses to read its own table.

use std::path::PathBuf;

use anyhow::Context;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use toml::Spanned;

/// The config file that a table came from.
pub trait ConfigFile {
    /// Reads a secret from the file or the environment variable that the config names.
    fn secret(&self, secret: &Secret) -> anyhow::Result<SecretString>;

    /// The file and the line of a byte offset, for an error.
    fn place(&self, offset: usize) -> String;

    /// Converts each table of a list, passing its file and line. Errors are prefixed with that
    /// location.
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

/// Implemented manually, since serde's error would quote a secret that was written inline.
impl TryFrom<toml::Value> for Secret {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let only_entry = value
            .as_table()
            .filter(|table| table.len() == 1)
            .into_iter()
            .flatten();
        match only_entry
            .map(|(key, value)| (key.as_str(), value.as_str()))
            .next()
        {
            Some(("file", Some(path))) => Ok(Self::File(path.into())),
            Some(("env", Some(name))) => Ok(Self::Env(name.into())),
            _ => Err(r#"this is a secret; write it as { file = "PATH" } or { env = "VARIABLE" }"#),
        }
    }
}

/// The credential keys of a `[[reconcile.zone]]` table.
pub struct WriteKeys<'a> {
    pub role_arn: Option<&'a str>,
    pub profile: Option<&'a str>,
    pub external_id: Option<&'a str>,
    pub credentials: Option<&'a Secret>,
    pub access_token: Option<&'a Secret>,
}

/// Reads an environment variable. Empty counts as unset, since Helm charts and Compose files often
/// pass empty values.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}
