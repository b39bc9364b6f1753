//! `[[ignore]]` rules and `.driftignore`.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use zonedrift_engine::ignore::{DriftIgnore, IgnoreRule};
use zonedrift_model::{AnyOf, FieldPath, Matcher};
use zonedrift_sources::config::{ConfigFile, variable};

use crate::document::Document;
use crate::overrides::ConfigOverrides;

pub fn rules(
    document: &Document<'_>,
    warnings: &mut Vec<String>,
) -> anyhow::Result<Vec<IgnoreRule>> {
    document.each(&document.file.ignore, |table, place| {
        let matcher = Matcher {
            id: table.id.clone().unwrap_or_default(),
            address: table.address.clone().unwrap_or_default(),
            name: table.name.clone().unwrap_or_default(),
            any_type: table.r#type.clone().unwrap_or_default(),
            kind: table.kind.clone().unwrap_or_default(),
            severity: AnyOf::default(),
            zone: table.zone.clone().unwrap_or_default(),
            state: table.state.clone().unwrap_or_default(),
            labels: table.labels.clone().unwrap_or_default(),
        };
        let fields = table.field.iter().flat_map(|fields| &fields.0);
        ensure!(
            fields.clone().all(|field| !field.trim().is_empty()),
            "a `field` is empty"
        );
        let fields: Vec<_> = fields.map(|field| FieldPath::parse(field)).collect();
        ensure!(
            !(matcher.is_unset() && fields.is_empty()),
            "this rule would ignore everything; give it a name, address, type, field, kind or zone"
        );
        ensure!(
            !table.reason.trim().is_empty(),
            "the `reason` is empty; say why this is ignored"
        );
        let expires = table.expires.map(|expiry| expiry.0);
        if expires.is_some_and(|end| end <= Timestamp::now()) {
            warnings.push(format!(
                "{place}: this ignore rule has expired; remove or extend it"
            ));
        }
        Ok(IgnoreRule {
            matcher,
            fields,
            reason: table.reason.clone(),
            expires,
        })
    })
}

pub fn driftignore(
    overrides: &ConfigOverrides,
    document: &Document<'_>,
    warnings: &mut Vec<String>,
) -> anyhow::Result<DriftIgnore> {
    let (origin, text) = match &overrides.ignore_patterns[..] {
        [] => driftignore_file(overrides, document, warnings)?,
        patterns => ("--ignore".to_owned(), patterns.join("\n")),
    };
    let text = text.replace("\r\n", "\n");
    let (patterns, malformed) =
        DriftIgnore::parse(text.split(['\n', '\r'])).context(origin.clone())?;
    let warning =
        |line| format!("{origin}, line {line}: not a valid pattern, so it ignores nothing");
    warnings.extend(malformed.into_iter().map(warning));
    Ok(patterns)
}

/// Returns the file's path and content. As in driftctl, a missing file is not an error.
fn driftignore_file(
    overrides: &ConfigOverrides,
    document: &Document<'_>,
    warnings: &mut Vec<String>,
) -> anyhow::Result<(String, String)> {
    let named = overrides
        .driftignore
        .clone()
        .or_else(|| variable("DCTL_DRIFTIGNORE").map(PathBuf::from))
        .or_else(|| document.path(&document.file.driftignore));
    let path = named.clone().unwrap_or_else(|| ".driftignore".into());
    let origin = path.display().to_string();
    let text = match document.inputs.read(&path) {
        // A service often starts in a folder that its user cannot read, so the default file is
        // optional then too.
        Err(error) if error.kind() == ErrorKind::NotFound || named.is_none() && !path.is_file() => {
            warnings
                .extend(named.map(|_| format!("{origin} does not exist, so it ignores nothing")));
            String::new()
        }
        text => text.with_context(|| format!("cannot read {origin}"))?,
    };
    Ok((origin, text))
}
