//! An evaluation, in forms that are short enough to assert on.

use std::collections::BTreeSet;

use zonedrift_engine::Evaluation;
use zonedrift_engine::advice::{Invocation, Step, advise};
use zonedrift_model::{Finding, Kind};

use super::{Resource, World};

pub const NOTHING: &[&str] = &[];

pub struct Outcome(pub Evaluation);

/// The result of comparing two versions of one resource.
#[derive(Debug, PartialEq)]
pub enum Compared {
    /// No finding, with these rules listed.
    Equal(BTreeSet<String>),
    /// Exactly one finding: `changed`, in these fields.
    Differs(BTreeSet<String>),
}

pub fn equal(rules: &[&str]) -> Compared {
    Compared::Equal(rules.iter().map(|rule| (*rule).to_owned()).collect())
}

pub fn differs(fields: &[&str]) -> Compared {
    Compared::Differs(fields.iter().map(|field| (*field).to_owned()).collect())
}

impl World {
    /// One line for each finding, the worst first: `warning changed www.example.com A: ttl`.
    pub fn findings(&self) -> Vec<String> {
        self.scan().lines()
    }

    /// Declares `expected`, creates `actual`, and scans.
    #[track_caller]
    pub fn compare(&self, expected: &Resource, actual: &Resource) -> Compared {
        self.clone()
            .declare(expected)
            .create(actual)
            .scan()
            .compared()
    }
}

impl Outcome {
    pub fn new(evaluation: Evaluation) -> Self {
        let outcome = Self(evaluation);
        let ids: BTreeSet<_> = outcome.all().iter().map(|finding| &finding.id).collect();
        assert_eq!(
            ids.len(),
            outcome.all().len(),
            "ids are shared: {:?}",
            outcome.lines()
        );
        outcome
    }

    pub fn all(&self) -> Vec<&Finding> {
        self.0
            .detections
            .iter()
            .map(|detection| &detection.finding)
            .collect()
    }

    #[track_caller]
    pub fn only(&self) -> &Finding {
        let [finding] = self.all()[..] else {
            panic!("not one finding: {:?}", self.lines())
        };
        finding
    }

    /// The advice for the only finding.
    #[track_caller]
    pub fn advice(&self) -> Vec<Step> {
        advise(self.only(), &Invocation::default())
    }

    pub fn lines(&self) -> Vec<String> {
        self.all().into_iter().map(line).collect()
    }

    pub fn ignored(&self) -> Vec<String> {
        self.0
            .ignored
            .iter()
            .map(|ignored| line(&ignored.finding))
            .collect()
    }

    pub fn lines_of(&self, kind: Kind) -> Vec<String> {
        self.all()
            .into_iter()
            .filter(|finding| finding.kind == kind)
            .map(line)
            .collect()
    }

    #[track_caller]
    pub fn compared(&self) -> Compared {
        assert_eq!(self.suspended(), NOTHING);
        if self.all().is_empty() {
            return Compared::Equal(
                self.0
                    .equivalences
                    .iter()
                    .map(|each| each.rule.clone())
                    .collect(),
            );
        }
        let finding = self.only();
        assert_eq!(finding.kind, Kind::Changed, "{}", line(finding));
        Compared::Differs(
            finding
                .fields
                .iter()
                .map(|diff| diff.field.clone())
                .collect(),
        )
    }

    /// The sources that keep some check from running.
    pub fn suspended(&self) -> Vec<&str> {
        self.0
            .suspended
            .iter()
            .map(|suspension| suspension.source.as_str())
            .collect()
    }

    pub fn suspends(&self, kind: Kind) -> bool {
        self.0
            .suspended
            .iter()
            .any(|suspension| suspension.checks.contains(&kind))
    }

    /// The sources that the engine asked to have read.
    pub fn sources(&self) -> Vec<String> {
        self.0
            .targets()
            .into_iter()
            .map(|target| target.source.name)
            .collect()
    }
}

fn line(finding: &Finding) -> String {
    let line = format!("{} {} {}", finding.severity, finding.kind, finding.title());
    let fields: Vec<&str> = finding
        .fields
        .iter()
        .map(|diff| diff.field.as_str())
        .collect();
    match finding.kind {
        Kind::Changed => format!("{line}: {}", fields.join(", ")),
        _ => line,
    }
}
