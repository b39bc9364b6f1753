//! The labels that the config gives to states, which say whose a finding is.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

pub type Labels = BTreeMap<String, String>;

/// The labels of each state that something belongs to. A conflict or a shared zone has several.
pub type LabelSets = BTreeSet<Labels>;

/// One label, written as `KEY=VALUE`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Label {
    key: String,
    value: String,
}

impl FromStr for Label {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((key, value)) if !key.trim().is_empty() => Ok(Self {
                key: key.trim().to_owned(),
                value: value.trim().to_owned(),
            }),
            _ => Err("expected KEY=VALUE, such as team=payments"),
        }
    }
}

impl TryFrom<String> for Label {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// Selects labels that have, for every key, one of its values. An empty selector selects everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelSelector(pub BTreeMap<String, BTreeSet<String>>);

impl LabelSelector {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn selects(&self, labels: &Labels) -> bool {
        self.0
            .iter()
            .all(|(key, values)| labels.get(key).is_some_and(|value| values.contains(value)))
    }

    /// Selects what both this and `labels` select.
    pub fn narrowed_by(&self, labels: &[Label]) -> Self {
        let mut both = Self::from_iter(labels);
        for (key, allowed) in &self.0 {
            both.0
                .entry(key.clone())
                .and_modify(|values| values.retain(|value| allowed.contains(value)))
                .or_insert_with(|| allowed.clone());
        }
        both
    }
}

impl<'a> FromIterator<&'a Label> for LabelSelector {
    fn from_iter<I: IntoIterator<Item = &'a Label>>(labels: I) -> Self {
        let mut selector = Self::default();
        for Label { key, value } in labels {
            selector
                .0
                .entry(key.clone())
                .or_default()
                .insert(value.clone());
        }
        selector
    }
}

/// Such as `env=prod, team=shop or team=mail`.
impl fmt::Display for LabelSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.0.iter().map(|(key, values)| {
            Vec::from_iter(values.iter().map(|value| format!("{key}={value}"))).join(" or ")
        });
        formatter.write_str(&Vec::from_iter(keys).join(", "))
    }
}

impl ToSchema for Label {}

impl PartialSchema for Label {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new()
            .schema_type(Type::String)
            .pattern(Some("^[!-<>-~][^=]*="))
            .examples(["team=payments"])
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(texts: &[&str]) -> Vec<Label> {
        texts.iter().map(|text| text.parse().unwrap()).collect()
    }

    #[test]
    fn a_filter_can_narrow_a_selector_but_never_widen_it() {
        let token = LabelSelector::from_iter(&labels(&["team=shop", "team=mail"]));
        for (filter, team, is_selected) in [
            (&[][..], "shop", true),
            (&[], "web", false),
            (&["team=shop"], "mail", false),
            (&["team=shop", "team=web"], "shop", true),
            (&["team=web"], "web", false),
            (&["env=prod"], "mail", true),
            (&["env=test"], "mail", false),
        ] {
            let state = Labels::from([("team".into(), team.into()), ("env".into(), "prod".into())]);
            let selector = token.narrowed_by(&labels(filter));
            assert_eq!(selector.selects(&state), is_selected, "{filter:?} {team}");
        }
    }
}
