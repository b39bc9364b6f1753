//! A config file that has been read.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use toml::Spanned;

use super::{File, Inputs};

pub struct Document<'a> {
    pub file: File,
    /// Paths in the file are relative to this, its own folder.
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
        // The parser's own report would quote the line, which may hold a misplaced secret.
        document.file = toml::from_str(text).map_err(|error| {
            let place = document.place(error.span().unwrap_or_default().start);
            anyhow!("{place}: {}", without_value(error.message()))
        })?;
        Ok(document)
    }

    /// Converts each table of a list. An error names the line of its table.
    pub fn each<T, U>(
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

    pub fn path(&self, written: &Option<PathBuf>) -> Option<PathBuf> {
        written.as_ref().map(|path| self.folder.join(path))
    }

    fn place(&self, offset: usize) -> String {
        let line = self.line_ends.partition_point(|end| *end < offset) + 1;
        format!("{}, line {line}", self.path.display())
    }
}

/// serde quotes a value of the wrong type, as in `api.token = "…"`.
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
