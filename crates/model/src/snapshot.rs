use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    Answer, DnsName, IgnoreChanges, Listed, LiveObject, Part, Reading, Records, Signing, State,
    Tags, Tool, ZoneId,
};

/// The maximum number of distinct causes in one source's error message.
const CAUSES_SHOWN: usize = 3;

/// The data that was read for one [`Part`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    State(State),
    /// The names of the states that a pattern matches.
    States(Vec<String>),
    IgnoreChanges(IgnoreChanges),
    Tool(Tool),
    Records(Records),
    Object(Box<LiveObject>),
    Tags(Tags),
    Signing(Signing),
    Answer(Answer),
    Listed(Listed),
    /// The thing exists, and nothing else was read about it.
    Exists,
    /// Whether a setting is on.
    Flag(bool),
}

impl From<LiveObject> for Content {
    fn from(object: LiveObject) -> Self {
        Self::Object(Box::new(object))
    }
}

/// One read of one source, with a separate result for each part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Snapshot(Vec<(Part, Reading)>);

impl Snapshot {
    pub fn of_state(name: &str, state: State) -> Self {
        Self::of(
            Part::State(name.to_owned()),
            Reading::Found(Content::State(state)),
        )
    }

    pub fn of(part: Part, reading: Reading) -> Self {
        Self(vec![(part, reading)])
    }

    pub fn get(&self, part: &Part) -> Option<&Reading> {
        let index = self
            .0
            .binary_search_by(|(candidate, _)| candidate.cmp(part))
            .ok()?;
        Some(&self.0[index].1)
    }

    /// A copy in which `parts` are added, or take the place of the earlier readings.
    pub fn with(&self, parts: BTreeMap<Part, Reading>) -> Self {
        let kept = Vec::from_iter(
            self.0
                .iter()
                .filter(|(part, _)| !parts.contains_key(part))
                .cloned(),
        );
        kept.into_iter().chain(parts).collect()
    }

    pub fn parts(&self) -> impl Iterator<Item = (&Part, &Reading)> {
        self.0.iter().map(|(part, reading)| (part, reading))
    }

    pub fn readings(&self) -> impl Iterator<Item = &Reading> {
        self.0.iter().map(|(_, reading)| reading)
    }

    pub fn state(&self) -> Option<&State> {
        match self.0.first() {
            Some((_, Reading::Found(Content::State(state)))) => Some(state),
            _ => None,
        }
    }

    /// A zone's records, if they were read.
    pub fn records(&self) -> Option<(&ZoneId, &Records)> {
        self.parts().find_map(|part| match part {
            (Part::Records(zone), Reading::Found(Content::Records(records))) => {
                Some((zone, records))
            }
            _ => None,
        })
    }

    /// A copy in which these names have the sets that `newer` has for them. `None` if this has no records.
    pub fn with_names_from(&self, newer: &Records, names: &BTreeSet<DnsName>) -> Option<Self> {
        let (zone, records) = self.records()?;
        let merged = Reading::Found(Content::Records(records.with_names_from(newer, names)));
        Some(self.with([(Part::Records(zone.clone()), merged)].into()))
    }

    /// One error message for all the unreadable parts, grouped by cause.
    pub fn error(&self) -> Option<String> {
        let mut causes: BTreeMap<&str, Vec<&Part>> = BTreeMap::new();
        for (part, reading) in &self.0 {
            if let Reading::Unreadable(cause) = reading {
                causes.entry(cause).or_default().push(part);
            }
        }
        let mut lines: Vec<String> = causes
            .iter()
            .take(CAUSES_SHOWN)
            .map(|(cause, parts)| match &parts[..] {
                [_, _, ..] if parts.len() == self.0.len() => (*cause).to_owned(),
                [part] => format!("cannot read {part}: {cause}"),
                _ => format!(
                    "cannot read {} and {} more: {cause}",
                    parts[0],
                    parts.len() - 1
                ),
            })
            .collect();
        if causes.len() > CAUSES_SHOWN {
            lines.push(format!(
                "and {} other failures",
                causes.len() - CAUSES_SHOWN
            ));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl FromIterator<(Part, Reading)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (Part, Reading)>>(parts: I) -> Self {
        Self(
            parts
                .into_iter()
                .collect::<BTreeMap<_, _>>()
                .into_iter()
                .collect(),
        )
    }
}
