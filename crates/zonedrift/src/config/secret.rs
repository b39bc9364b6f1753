//! Secrets come from the environment or from files, and the config only says which.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

use super::{Document, variable};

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

/// A string, or a secret.
#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = r#"expected a string, { file = "PATH" } or { env = "VARIABLE" }"#
)]
pub enum Text {
    Plain(String),
    Secret(Secret),
}

impl Document<'_> {
    pub fn secret(&self, secret: &Secret) -> anyhow::Result<SecretString> {
        match secret {
            Secret::Env(name) => {
                // Anything unlike the usual names may be the secret itself.
                let is_usual = name
                    .bytes()
                    .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
                let shown = if is_usual {
                    name
                } else {
                    "the variable that `env` names"
                };
                variable(name)
                    .map(Into::into)
                    .with_context(|| format!("{shown} is not set"))
            }
            Secret::File(path) => {
                let written = path.to_string_lossy();
                ensure!(
                    !written.contains("://") && !written.contains(['{', '\n']),
                    "`file` takes the path of a file that holds the secret"
                );
                let path = self.folder.join(path);
                let text = self.inputs.read(&path);
                let text = text.with_context(|| format!("cannot read {}", path.display()))?;
                ensure!(!text.trim().is_empty(), "{} is empty", path.display());
                Ok(text.trim().into())
            }
        }
    }

    pub fn text(&self, text: &Text) -> anyhow::Result<SecretString> {
        match text {
            Text::Plain(text) => Ok(text.as_str().into()),
            Text::Secret(secret) => self.secret(secret),
        }
    }

    /// The variable if it is set, else the secret that stands for it in the file.
    pub fn variable_or(
        &self,
        name: &str,
        secret: &Option<Secret>,
    ) -> anyhow::Result<Option<SecretString>> {
        let (None, Some(secret)) = (variable(name), secret) else {
            return Ok(variable(name).map(Into::into));
        };
        self.secret(secret)
            .map(Some)
            .with_context(|| format!("the secret that stands for {name}"))
    }
}
