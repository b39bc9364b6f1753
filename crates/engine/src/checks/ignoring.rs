//! Works out which fields of a finding are ignored, and by which setting.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use zonedrift_model::{
    Address, Detection, FieldDiff, FieldPath, Finding, IgnoreChanges, Ignored, IgnoredBy, Kind,
    Provider, glob_matches,
};

use crate::ignore::{DriftIgnore, driftctl_ids};
use crate::options::Options;

/// An ignore setting that applies to a finding. An empty `path` covers the whole finding.
#[derive(Clone)]
pub struct IgnoreMatch {
    pub by: IgnoredBy,
    pub reason: String,
    pub expires: Option<Timestamp>,
    pub path: FieldPath,
}

/// Every ignore setting that applies. `module` is the module that declares the finding's resource.
pub fn ignore_matches(
    detection: &Detection,
    module: Option<&IgnoreChanges>,
    options: &Options,
    now: Timestamp,
) -> Vec<IgnoreMatch> {
    let finding = &detection.finding;
    let mut found = module.map_or_else(Vec::new, |module| from_configuration(detection, module));
    if finding.kind == Kind::Changed {
        let configured = module
            .into_iter()
            .flat_map(|module| module.tags.of(finding.provider));
        let field = finding.provider.dialect().attributes.tags.field;
        found.extend(
            configured
                .chain(options.ignored_tags.of(finding.provider))
                .map(|key| IgnoreMatch {
                    by: IgnoredBy::IgnoreTags,
                    expires: None,
                    reason: format!("the provider's ignore_tags has {key}"),
                    path: FieldPath(vec![field.into(), key.clone()]),
                }),
        );
    }
    for rule in options.ignore.matching(finding, now) {
        let to_match = |path| IgnoreMatch {
            by: IgnoredBy::Config,
            reason: rule.reason.clone(),
            expires: rule.expires,
            path,
        };
        if rule.fields.is_empty() {
            found.push(to_match(FieldPath::default()));
        } else if finding.kind == Kind::Changed {
            found.extend(rule.fields.iter().cloned().map(to_match));
        }
    }
    if !options.driftignore.is_empty() {
        found.extend(from_driftignore(detection, &options.driftignore));
    }
    found
}

fn from_configuration(
    Detection { finding, .. }: &Detection,
    module: &IgnoreChanges,
) -> Vec<IgnoreMatch> {
    let address = Address::parse(finding.address.as_deref().unwrap_or_default());
    let dialect = finding.provider.dialect();
    let listed = module
        .of(&address)
        .iter()
        .map(|FieldPath(steps)| IgnoreMatch {
            by: IgnoredBy::IgnoreChanges,
            expires: None,
            reason: format!(
                "ignore_changes = {}",
                if steps.is_empty() {
                    "all".into()
                } else {
                    format!("[{}]", steps.join("."))
                }
            ),
            path: FieldPath(match &steps[..] {
                // This attribute holds all of an exclusive list's records, so ignoring it ignores every
                // field.
                [only] if dialect.exclusive_list_field() == Some(only) => Vec::new(),
                [first, rest @ ..] => [&[dialect.compared_field(first).to_owned()], rest].concat(),
                [] => Vec::new(),
            }),
        });
    // An old state is compared under the former name.
    let as_written = |each: &IgnoreMatch, path: &FieldPath| IgnoreMatch {
        path: path.clone(),
        ..each.clone()
    };
    let mut matches = Vec::from_iter(listed);
    let renamed = matches
        .iter()
        .zip(module.of(&address))
        .filter(|(each, path)| each.path != **path);
    matches.extend(Vec::from_iter(
        renamed.map(|(each, path)| as_written(each, path)),
    ));
    matches
}

fn from_driftignore(detection: &Detection, file: &DriftIgnore) -> Vec<IgnoreMatch> {
    let (resource_type, ids) = driftctl_ids(&detection.evidence.subject);
    let paths = match detection.finding.kind {
        Kind::Changed => detection.finding.fields.iter().flat_map(leaves).collect(),
        _ => vec![Vec::new()],
    };
    let to_match = |steps: Vec<String>| {
        let field: String = steps.iter().flat_map(|step| [".", step]).collect();
        let line =
            file.matching_line(ids.iter().map(|id| format!("{resource_type}.{id}{field}")))?;
        Some(IgnoreMatch {
            by: IgnoredBy::Driftignore,
            expires: None,
            reason: line.to_owned(),
            path: FieldPath(steps),
        })
    };
    paths.into_iter().filter_map(to_match).collect()
}

/// The path of the field or, for a block or a map, of each of its keys.
fn leaves(diff: &FieldDiff) -> Vec<Vec<String>> {
    let sides = [&diff.expected, &diff.actual]
        .into_iter()
        .filter_map(Value::as_object);
    let keys: BTreeSet<&String> = sides.flat_map(|map| map.keys()).collect();
    if keys.is_empty() {
        vec![vec![diff.field.clone()]]
    } else {
        keys.into_iter()
            .map(|key| vec![diff.field.clone(), key.clone()])
            .collect()
    }
}

impl IgnoreMatch {
    pub fn applied_to(self, finding: Finding) -> Arc<Ignored> {
        Arc::new(Ignored {
            finding,
            ignored_by: self.by,
            reason: self.reason,
            expires_at: self.expires,
        })
    }

    /// Removes the ignored path from both sides of `diff`. `None` if the sides do not differ there.
    pub fn without(&self, diff: &FieldDiff) -> Option<FieldDiff> {
        let steps = match &self.path.0[..] {
            [] => &[],
            [field, steps @ ..] if glob_matches(field, Some(&diff.field)) => steps,
            _ => return None,
        };
        let mut rest = diff.clone();
        let taken = |side: &mut Value| {
            let mut taken = Vec::new();
            take(side, steps, &diff.field, &mut taken);
            taken
        };
        (taken(&mut rest.expected) != taken(&mut rest.actual)).then_some(rest)
    }
}

/// Moves the values at `steps` out of `value` and into `taken`, each with its path.
fn take(value: &mut Value, steps: &[String], at: &str, taken: &mut Vec<(String, Value)>) {
    let Some((step, rest)) = steps.split_first() else {
        return taken.extend((!value.is_null()).then(|| (at.to_owned(), value.take())));
    };
    let is_map = Provider::dialects().any(|dialect| dialect.attributes.tags.field == at);
    match value {
        // Terraform addresses a single nested block as `[0]`, but it is stored here without the
        // list.
        Value::Object(entries) if step == "0" && !is_map => take(value, rest, at, taken),
        Value::Object(entries) => entries.retain(|key, entry| {
            let is_match = glob_matches(step, Some(key));
            if is_match {
                take(entry, rest, &format!("{at}.{key}"), taken);
            }
            !(is_match && rest.is_empty())
        }),
        Value::Array(items) => {
            if let Some(item) = step
                .parse()
                .ok()
                .and_then(|index: usize| items.get_mut(index))
            {
                take(item, rest, at, taken);
            }
        }
        _ => {}
    }
}
