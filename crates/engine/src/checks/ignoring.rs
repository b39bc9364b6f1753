//! Which parts of one finding are ignored, and on whose word.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;
use zonedrift_model::{
    Address, Detection, FieldDiff, FieldPath, IgnoreChanges, IgnoredBy, Kind, Provider, fits,
};

use crate::ignore::{DriftIgnore, driftctl_ids};
use crate::options::Options;

pub struct Excuse {
    pub by: IgnoredBy,
    pub reason: String,
    pub path: FieldPath,
}

/// `module` is the configuration of the resource that the finding is about.
pub fn excuses(
    detection: &Detection,
    module: Option<&IgnoreChanges>,
    options: &Options,
    now: Timestamp,
) -> Vec<Excuse> {
    let finding = &detection.finding;
    let mut excuses = module.map_or_else(Vec::new, |module| from_configuration(detection, module));
    if finding.kind == Kind::Changed {
        let configured = module
            .into_iter()
            .flat_map(|module| module.tags.of(finding.provider));
        let field = finding.provider.dialect().attributes.tags.field;
        excuses.extend(
            configured
                .chain(options.ignored_tags.of(finding.provider))
                .map(|key| Excuse {
                    by: IgnoredBy::IgnoreTags,
                    reason: format!("the provider's ignore_tags has {key}"),
                    path: FieldPath(vec![field.into(), key.clone()]),
                }),
        );
    }
    for rule in options.ignore.matching(finding, now) {
        let excuse = |path| Excuse {
            by: IgnoredBy::Config,
            reason: rule.reason.clone(),
            path,
        };
        if rule.fields.is_empty() {
            excuses.push(excuse(FieldPath::default()));
        } else if finding.kind == Kind::Changed {
            excuses.extend(rule.fields.iter().cloned().map(excuse));
        }
    }
    if !options.driftignore.is_empty() {
        excuses.extend(from_driftignore(detection, &options.driftignore));
    }
    excuses
}

fn from_configuration(
    Detection { finding, .. }: &Detection,
    module: &IgnoreChanges,
) -> Vec<Excuse> {
    let address = Address::parse(finding.address.as_deref().unwrap_or_default());
    let dialect = finding.provider.dialect();
    let listed = module.of(&address).iter().map(|FieldPath(steps)| Excuse {
        by: IgnoredBy::IgnoreChanges,
        reason: format!(
            "ignore_changes = {}",
            if steps.is_empty() {
                "all".into()
            } else {
                format!("[{}]", steps.join("."))
            }
        ),
        path: FieldPath(match &steps[..] {
            // An exclusive list is compared record by record, and these are all of its fields.
            [only] if dialect.exclusive_list_field() == Some(only) => Vec::new(),
            [first, rest @ ..] => [&[dialect.compared_field(first).to_owned()], rest].concat(),
            [] => Vec::new(),
        }),
    });
    listed.collect()
}

fn from_driftignore(detection: &Detection, file: &DriftIgnore) -> Vec<Excuse> {
    let (resource_type, ids) = driftctl_ids(&detection.evidence.subject);
    let paths = match detection.finding.kind {
        Kind::Changed => detection.finding.fields.iter().flat_map(leaves).collect(),
        _ => vec![Vec::new()],
    };
    let excuse = |steps: Vec<String>| {
        let field: String = steps.iter().flat_map(|step| [".", step]).collect();
        let line = file.hiding(ids.iter().map(|id| format!("{resource_type}.{id}{field}")))?;
        Some(Excuse {
            by: IgnoredBy::Driftignore,
            reason: line.to_owned(),
            path: FieldPath(steps),
        })
    };
    paths.into_iter().filter_map(excuse).collect()
}

/// The field itself or, for a block or a map, each of its members.
fn leaves(diff: &FieldDiff) -> Vec<Vec<String>> {
    let sides = [&diff.expected, &diff.actual]
        .into_iter()
        .filter_map(Value::as_object);
    let members: BTreeSet<&String> = sides.flat_map(|members| members.keys()).collect();
    if members.is_empty() {
        vec![vec![diff.field.clone()]]
    } else {
        members
            .into_iter()
            .map(|member| vec![diff.field.clone(), member.clone()])
            .collect()
    }
}

impl Excuse {
    /// The difference with the excused place taken out of both sides; `None` if it lies elsewhere.
    pub fn without(&self, diff: &FieldDiff) -> Option<FieldDiff> {
        let steps = match &self.path.0[..] {
            [] => &[],
            [field, steps @ ..] if fits(field, Some(&diff.field)) => steps,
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

fn take(value: &mut Value, steps: &[String], at: &str, taken: &mut Vec<(String, Value)>) {
    let Some((step, rest)) = steps.split_first() else {
        return taken.extend((!value.is_null()).then(|| (at.to_owned(), value.take())));
    };
    let is_map = Provider::dialects().any(|dialect| dialect.attributes.tags.field == at);
    match value {
        // Terraform indexes a block that appears once, which is held here without its list.
        Value::Object(members) if step == "0" && !is_map => take(value, rest, at, taken),
        Value::Object(members) => members.retain(|key, member| {
            let is_meant = fits(step, Some(key));
            if is_meant {
                take(member, rest, &format!("{at}.{key}"), taken);
            }
            !(is_meant && rest.is_empty())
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
