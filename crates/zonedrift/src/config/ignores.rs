//! `[[ignore]]` rules and `.driftignore`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use zonedrift_engine::ignore::{DriftIgnore, IgnoreRule};
use zonedrift_model::{AnyOf, FieldPath, Kind, Matcher};

use super::values::Expiry;
use super::{Document, variable};
use crate::cli::EstateArgs;

/// Ignores the findings that match every key which is set. In text, `*` stands for any characters.
// `Matcher`'s keys are repeated, since a flattened struct would let a misspelt key through.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IgnoreTable {
    /// Shown wherever what it ignores is listed.
    reason: String,
    expires: Option<Expiry>,
    /// A finding's id.
    id: Option<AnyOf<String>>,
    /// A Terraform address. That of a resource or a module covers everything in it.
    address: Option<AnyOf<String>>,
    /// A record's or zone's name, or a certificate's domain.
    name: Option<AnyOf<String>>,
    /// A record type, or a Terraform resource type.
    r#type: Option<AnyOf<String>>,
    kind: Option<AnyOf<Kind>>,
    /// A zone's name or id.
    zone: Option<AnyOf<String>>,
    /// A state's name.
    state: Option<AnyOf<String>>,
    /// A state's labels.
    labels: Option<BTreeMap<String, AnyOf<String>>>,
    /// Ignores only these attributes of `changed` findings: `ttl`, `tags.team`.
    field: Option<AnyOf<String>>,
}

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
    args: &EstateArgs,
    document: &Document<'_>,
    warnings: &mut Vec<String>,
) -> anyhow::Result<DriftIgnore> {
    let (origin, text) = match &args.driftctl.ignore[..] {
        [] => driftignore_file(args, document, warnings)?,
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

/// Its name and its text. As in driftctl, a missing file is no error.
fn driftignore_file(
    args: &EstateArgs,
    document: &Document<'_>,
    warnings: &mut Vec<String>,
) -> anyhow::Result<(String, String)> {
    let named = (args.driftignore.clone())
        .or_else(|| variable("DCTL_DRIFTIGNORE").map(PathBuf::from))
        .or_else(|| document.path(&document.file.driftignore));
    let path = named.clone().unwrap_or_else(|| ".driftignore".into());
    let origin = path.display().to_string();
    let text = match document.inputs.read(&path) {
        // A service is often started in a folder that its user may not enter.
        Err(error) if error.kind() == ErrorKind::NotFound || named.is_none() && !path.is_file() => {
            warnings
                .extend(named.map(|_| format!("{origin} does not exist, so it ignores nothing")));
            String::new()
        }
        text => text.with_context(|| format!("cannot read {origin}"))?,
    };
    Ok((origin, text))
}
