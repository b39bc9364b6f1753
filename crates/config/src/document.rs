//! Parses the config file, and resolves the paths and secrets in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use secrecy::SecretString;
use zonedrift_sources::config::{ConfigFile, Secret, variable};

use crate::file::{File, Text};
use crate::inputs::Inputs;

/// A parsed config file, with what is needed to report errors by line.
pub struct Document<'a> {
    pub file: File,
    /// The file's folder, which paths in the file are relative to.
    pub folder: PathBuf,
    pub inputs: &'a Inputs,
    path: PathBuf,
    /// The offset at which each line ends.
    line_ends: Vec<usize>,
}

impl<'a> Document<'a> {
    /// With no path, every key is unset.
    pub fn read(path: Option<&Path>, inputs: &'a Inputs) -> anyhow::Result<Self> {
        let Some(path) = path else {
            return Self::parse("", Path::new(""), inputs);
        };
        let text = inputs.read(path);
        let text = text.with_context(|| format!("cannot read the config file {}", path.display()));
        Self::parse(&text?, path, inputs)
    }

    pub fn parse(text: &str, path: &Path, inputs: &'a Inputs) -> anyhow::Result<Self> {
        let mut document = Self {
            file: File::default(),
            folder: path.parent().unwrap_or(path).to_owned(),
            inputs,
            path: path.to_owned(),
            line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect(),
        };
        // The parser's full error would quote the line, which may hold a misplaced secret.
        document.file = toml::from_str(text).map_err(|error| {
            let place = document.place(error.span().unwrap_or_default().start);
            anyhow!("{place}: {}", without_value(error.message()))
        })?;
        Ok(document)
    }

    pub fn path(&self, written: &Option<PathBuf>) -> Option<PathBuf> {
        written.as_ref().map(|path| self.folder.join(path))
    }

    pub fn text(&self, text: &Text) -> anyhow::Result<SecretString> {
        match text {
            Text::Plain(text) => Ok(text.as_str().into()),
            Text::Secret(secret) => self.secret(secret),
        }
    }

    /// The environment variable if it is set, else the corresponding secret in the file.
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
            .with_context(|| format!("the secret configured in place of {name}"))
    }
}

impl ConfigFile for Document<'_> {
    fn secret(&self, secret: &Secret) -> anyhow::Result<SecretString> {
        match secret {
            Secret::Env(name) => {
                // Do not quote a name that does not look like a variable's, since it may be the
                // secret itself.
                let looks_like_variable = name
                    .bytes()
                    .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
                let shown = if looks_like_variable {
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

    fn place(&self, offset: usize) -> String {
        let line = self.line_ends.partition_point(|end| *end < offset) + 1;
        format!("{}, line {line}", self.path.display())
    }
}

/// Removes the value from a serde type error, since it may be a secret, as in `api.token = "…"`.
fn without_value(message: &str) -> String {
    let is_quoting = ["invalid type: ", "invalid value: "].map(|start| message.starts_with(start));
    match message
        .rsplit_once(", expected ")
        .filter(|_| is_quoting.contains(&true))
    {
        Some((_, "a sequence")) => "expected a list".into(),
        Some((_, "a nonzero u32")) => "expected a whole number above 0, without quotes".into(),
        Some((_, "a string")) => "expected a string in quotes".into(),
        Some((_, wanted)) if wanted == "a map" || wanted.starts_with("struct ") => {
            "expected a table".into()
        }
        Some((_, wanted)) => format!("expected {wanted}"),
        None => message.into(),
    }
}
